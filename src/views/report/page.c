#include "views/report/page.h"

#include <xxhash.h>

#include "views/report/pack.h"
#include "views/script/script.h"

static const unsigned char body[] = {
#include "views/report/page/body.html.inc"
};

static const unsigned char *const styles[] = {
	(const unsigned char[]){
#include "views/report/page/theme.css.inc"
	},
	(const unsigned char[]){
#include "views/report/page/page.css.inc"
	},
	(const unsigned char[]){
#include "views/report/page/views.css.inc"
	},
};

/* Each comes after those that it imports. */
static const unsigned char *const modules[] = {
	(const unsigned char[]){
#include "views/report/page/dom.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/format.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/unpack.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/profile.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/sums.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/store.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/table.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/functions.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/flame_layout.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/flame.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/timeline.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/command.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/toolbar.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/recording.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/code.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/leak_chart.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/leaks.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/diff.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/history.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/track_rows.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/tracks.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/causes.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/spans.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/address.js.inc"
	},
	(const unsigned char[]){
#include "views/report/page/main.js.inc"
	},
};

void report_write(FILE *stream, const struct buffer *parts)
{
	SCOPED(vec_free) struct buffer style = { 0 };
	SCOPED(vec_free) struct buffer script = { 0 };
	SCOPED(vec_free) struct buffer nonce = { 0 };
	for (size_t i = 0; i < COUNT_OF(styles); i++)
		buffer_puts(&style, (const char *)styles[i]);
	script_append_shared(&script);
	for (size_t i = 0; i < COUNT_OF(modules); i++)
		script_append_module(&script, modules[i]);
	/* A hash of the data, so that the page is the same each time, yet no name in a capture can
	 * hold the nonce of its own page. */
	XXH128_canonical_t hash;
	XXH128_canonicalFromHash(&hash, XXH3_128bits(parts->items, parts->count));
	buffer_append_hex(&nonce, hash.digest, sizeof(hash.digest));
	const char *key = buffer_text(&nonce);

	fprintf(stream,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; "
		"style-src 'nonce-%s'; script-src 'nonce-%s'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<title>pdb report</title>\n<style nonce=\"%s\">%s</style>\n%s",
		key, key, key, buffer_text(&style), (const char *)body);
	fwrite(parts->items, 1, parts->count, stream);
	fprintf(stream, "<script type=\"module\" nonce=\"%s\">%s</script>\n</html>\n", key,
		buffer_text(&script));
}
