#include "names/demangle.h"

#include <setjmp.h>

#include "base/text.h"
#include "names/stable.h"

/* Keeps libiberty.h out: it declares an xmalloc() and friends of its own. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

#define LINKER_PREFIX "__dl_"
#define PLT_SUFFIX "@plt"
#define CXXFILT_OPTIONS (DMGL_PARAMS | DMGL_ANSI | DMGL_VERBOSE)

/* libiberty keeps about 70 bytes on the stack for each byte of a name, and recurses on nesting. */
#define MAX_MANGLED_BYTES 8192
/* Back references let a short name stand for an exponentially long one. */
#define MAX_DEMANGLED_BYTES (256 << 10)
#define MAX_TEMPLATE_REFERENCES 32768

typedef int (*demangler)(const char *, int, demangle_callbackref, void *);

struct output {
	struct buffer text;
	jmp_buf too_long;
};

static void collect(const char *text, size_t length, void *context)
{
	struct output *output = context;
	/* There is no other way to stop a demangler. Those with callbacks hold no memory. */
	if (output->text.count + length > MAX_DEMANGLED_BYTES)
		longjmp(output->too_long, 1);
	buffer_append(&output->text, text, length);
}

static bool run(demangler function, const char *name, int options, struct output *output)
{
	output->text.count = 0;
	if (setjmp(output->too_long))
		return false;
	return function(name, options, collect, output) && output->text.count;
}

/* The printer takes stack for each pair of a template and a reference to a template parameter. */
static bool may_exhaust_stack(const char *name)
{
	size_t templates = 0, references = 0;
	for (; *name; name++) {
		templates += *name == 'I';
		references += (*name == 'R' || *name == 'O') && (name[1] == 'T' || name[1] == 'S');
	}
	return templates * references > MAX_TEMPLATE_REFERENCES;
}

struct parse_tree {
	const struct demangle_component *nodes;
	size_t count;
	uint32_t *sizes; /* 0 until known */
};

static bool is_leaf(enum demangle_component_type type)
{
	return type == DEMANGLE_COMPONENT_NAME || type == DEMANGLE_COMPONENT_BUILTIN_TYPE ||
	       type == DEMANGLE_COMPONENT_SUB_STD || type == DEMANGLE_COMPONENT_OPERATOR ||
	       type == DEMANGLE_COMPONENT_TEMPLATE_PARAM ||
	       type == DEMANGLE_COMPONENT_FUNCTION_PARAM ||
	       type == DEMANGLE_COMPONENT_UNNAMED_TYPE || type == DEMANGLE_COMPONENT_NUMBER ||
	       type == DEMANGLE_COMPONENT_CHARACTER;
}

/* The nodes under `node`, counting shared ones each time. What is not a node counts as none. */
static uint32_t expanded_size(const struct parse_tree *tree, const struct demangle_component *node)
{
	size_t offset = (uintptr_t)node - (uintptr_t)tree->nodes, index = offset / sizeof(*node);
	if (index >= tree->count || offset % sizeof(*node))
		return 0;
	uint32_t *size = &tree->sizes[index];
	if (*size)
		return *size;
	*size = 1;
	if (!is_leaf(node->type)) {
		uint32_t below = expanded_size(tree, node->u.s_binary.left) +
				 expanded_size(tree, node->u.s_binary.right);
		*size = MIN(1 + below, MAX_DEMANGLED_BYTES);
	}
	return *size;
}

/* The printer searches a pack expansion for its pack, and prints nothing meanwhile. */
static bool may_take_forever(const char *name, int options)
{
	if (!strstr(name, "Dp") && !strstr(name, "sp") && !strstr(name, "sZ") &&
	    !strstr(name, "sP"))
		return false;
	SCOPED(free_at) void *nodes = NULL;
	const struct demangle_component *root = cplus_demangle_v3_components(name, options, &nodes);
	SCOPED(free_at) uint32_t *sizes = xcalloc(2 * strlen(name), sizeof(*sizes));
	struct parse_tree tree = { .nodes = nodes, .count = 2 * strlen(name), .sizes = sizes };
	return root && expanded_size(&tree, root) >= MAX_DEMANGLED_BYTES;
}

static char *demangle_with(const char *name, int options)
{
	if (name[0] != '_' || strlen(name) > MAX_MANGLED_BYTES)
		return NULL;
	/* The limit is really on length, 1,024 bytes, which real C++ names pass. */
	int cxx_options = options | DMGL_NO_RECURSE_LIMIT;
	struct output output = { 0 };
	/* Rust's older names are valid C++ names too, so it goes first. */
	if (run(rust_demangle_callback, name, options, &output) ||
	    (!may_exhaust_stack(name) && !may_take_forever(name, cxx_options) &&
	     run(cplus_demangle_v3_callback, name, cxx_options, &output)))
		return buffer_take(&output.text);
	vec_free(&output.text);
	return NULL;
}

char *demangle_briefly(const char *name)
{
	return demangle_with(name, DMGL_NO_OPTS);
}

/* Where "@VERSION" or "@@VERSION" starts, or else the length. Names from other languages hold
 * '@' too, but not after a plain identifier and before a capital. */
static size_t length_without_version(const char *name)
{
	static const char identifier[] = "abcdefghijklmnopqrstuvwxyz"
					 "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$";
	size_t length = strspn(name, identifier);
	if (!length || name[length] != '@')
		return strlen(name);
	bool is_default = name[length + 1] == '@';
	const char *version = name + length + 1 + is_default;
	bool is_version = (is_default || (*version >= 'A' && *version <= 'Z')) &&
			  !version[strspn(version, identifier)];
	return is_version ? length : strlen(name);
}

/* libiberty refuses a name that has a hash after a dollar sign. */
static char *demangle_around_hash(const char *name)
{
	const char *hash = strrchr(name, '$');
	if (!hash || !name_module_hash(hash))
		return demangle_with(name, CXXFILT_OPTIONS);
	SCOPED(free_at) char *head = xstrndup(name, (size_t)(hash - name));
	SCOPED(free_at) char *plain = demangle_with(head, CXXFILT_OPTIONS);
	return plain ? xasprintf("%s%s", plain, hash) : demangle_with(name, CXXFILT_OPTIONS);
}

char *demangle(const char *name)
{
	bool in_linker = text_starts_with(name, LINKER_PREFIX);
	if (in_linker)
		name += strlen(LINKER_PREFIX);
	bool is_stub = text_ends_with(name, PLT_SUFFIX);
	SCOPED(free_at) char *bare =
		xstrndup(name, strlen(name) - (is_stub ? strlen(PLT_SUFFIX) : 0));
	bare[length_without_version(bare)] = '\0';

	SCOPED(free_at) char *plain = demangle_around_hash(bare);
	return xasprintf("%s%s%s", in_linker ? "[linker]" : "", plain ? plain : bare,
			 is_stub ? PLT_SUFFIX : "");
}
