/* page/recording.js describes what is written here. */
#include "views/info/frequencies.h"
#include "views/info/tables.h"
#include "views/report/pack.h"
#include "views/report/page.h"

struct error *pack_info(struct buffer *parts, const struct database *database,
			const struct overview *overview)
{
	SCOPED(cpu_clocks_free) struct cpu_clocks clocks;
	TRY(cpu_clocks_load(&clocks, database, ALL_RUNS));
	struct json_part part;
	struct output *output = json_part_begin(&part);
	struct info info = { .database = database,
			     .catalog = database->catalog,
			     .overview = overview,
			     .output = output };
	output_value(output, "samples", number_value(overview->samples));
	output_value(output, "duration", number_value(1e9 * MAX(overview->seconds, 0)));
	output_value(output, "frames", number_value(overview->frames));
	output_value(output, "named_frames", number_value(overview->named_frames));
	output_value(output, "lost", unsigned_value(overview->lost));
	info_put_events(&info);
	info_put_frequencies(output, info.catalog, &clocks, SIZE_MAX);
	info_put_stacks(&info, SIZE_MAX);
	info_put_binaries(&info, SIZE_MAX);
	json_part_end(&part, parts, "info-data");
	return NULL;
}
