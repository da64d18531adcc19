#include "import/dsos.h"

#include <inttypes.h>

#include "base/text.h"

/* "/lib/modules/6.1/snd-hda.ko.xz" is [snd_hda], as the kernel calls it. */
static char *module_name(const char *path)
{
	const char *base = path_base_name(path), *extension = strstr(base, ".ko");
	if (!extension)
		return xstrdup(base);
	char *name = xasprintf("[%.*s]", (int)(extension - base), base);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static char *shown_name(enum dso_kind kind, const char *path)
{
	if (!*path)
		return xstrdup(UNKNOWN_NAME);
	if (kind == DSO_KERNEL)
		return xstrdup(KERNEL_NAME);
	if (kind == DSO_BPF)
		return xstrdup("[bpf]");
	if (kind == DSO_MODULE)
		return module_name(path);
	if (kind == DSO_JIT && strstr(path, "_jit_zygote_cache"))
		return xstrdup("[JIT zygote cache]");
	if (kind == DSO_JIT && (strstr(path, "_jit_app_cache") || strstr(path, "/TemporaryFile-")))
		return xstrdup("[JIT app cache]");
	if (path[0] == '[' || text_equal(path, "//anon") || text_ends_with(path, "/"))
		return xstrdup(path);
	const char *base = path_base_name(path);
	size_t length = strlen(base);
	return xstrndup(base, text_ends_with(base, DELETED_SUFFIX) ? length - strlen(DELETED_SUFFIX)
								   : length);
}

/* The kernel and modules go by name, since their maps and their build ids spell paths apart. */
static uint32_t *build_id_slot(struct dsos *dsos, enum dso_kind kind, const char *path, bool add)
{
	SCOPED(free_at) char *name =
		kind == DSO_KERNEL || kind == DSO_MODULE ? shown_name(kind, path) : xstrdup(path);
	uintptr_t key = (uintptr_t)catalog_text(dsos->catalog, name);
	return add || idmap_get(&dsos->build_id_index, key, 0)
		       ? idmap_at(&dsos->build_id_index, key, 0)
		       : NULL;
}

void dsos_add_build_id(struct dsos *dsos, const struct build_id_record *entry)
{
	if (!entry->id.size)
		return;
	uint32_t *slot =
		build_id_slot(dsos, dso_kind_of_path(entry->path, false), entry->path, true);
	if (!*slot) {
		vec_push(&dsos->build_ids, entry->id);
		*slot = (uint32_t)dsos->build_ids.count;
	} else if (!build_id_equal(&dsos->build_ids.items[*slot - 1], &entry->id)) {
		/* The file was replaced while recording, and nothing says which is which. */
		dsos->build_ids.items[*slot - 1] = (struct build_id){ 0 };
	}
}

void dsos_forget_build_ids(struct dsos *dsos)
{
	idmap_free(&dsos->build_id_index);
	vec_free(&dsos->build_ids);
	idmap_free(&dsos->file_index);
	vec_free(&dsos->files);
}

static struct latest_file *latest_file_at(struct dsos *dsos, const struct map_record *map)
{
	uintptr_t path = (uintptr_t)catalog_text(dsos->catalog, map->path);
	uint32_t *id = idmap_at(&dsos->file_index, path, (uint32_t)hash_pair(map->device, 0));
	if (!*id) {
		vec_push(&dsos->files, (struct latest_file){ .inode = map->inode,
							     .generation = map->inode_generation });
		*id = (uint32_t)dsos->files.count;
	}
	return &dsos->files.items[*id - 1];
}

/* The maps of a process that was already running come without a generation. */
static bool is_same_file(const struct latest_file *file, const struct map_record *map)
{
	return file->inode == map->inode && (file->generation == map->inode_generation ||
					     !file->generation || !map->inode_generation);
}

static bool has_inode(const struct map_record *map)
{
	return map->kind == DSO_USER && map->inode;
}

uint32_t dsos_note_map(struct dsos *dsos, const struct map_record *map)
{
	struct latest_file *file = has_inode(map) ? latest_file_at(dsos, map) : NULL;
	if (!file || is_same_file(file, map))
		return 0;
	uint32_t replaced = file->dso;
	dsos->catalog->dsos.items[replaced].build_id = (struct build_id){ 0 };
	*file = (struct latest_file){ .inode = map->inode, .generation = map->inode_generation };
	return replaced;
}

static uint32_t intern(struct dsos *dsos, struct dso dso)
{
	struct catalog *catalog = dsos->catalog;
	dso.run = last_id(&catalog->runs);
	bool is_shared = dso.kind == DSO_USER && dso.build_id.size;
	SCOPED(free_at) char *identity =
		xasprintf("%u %d %d %s %" PRIx64 " %" PRIx64 " %d %s", is_shared ? 0 : dso.run,
			  dso.kind, dso.status, build_id_hex(&dso.build_id).text,
			  is_shared ? 0 : hash_pair(dso.inode, dso.inode_generation),
			  dso_kind_is_kernel(dso.kind) ? dso.map_start : 0,
			  dso.kind == DSO_JIT ? dso.pid : 0, dso.path);
	uint32_t id = strpool_id(&dsos->identities, identity, strlen(identity));
	vec_extend_to(&dsos->rows, id);
	uint32_t *row = &dsos->rows.items[id - 1];
	/* A row that has given up its build id is no longer this binary's. */
	if (!*row || catalog->dsos.items[*row].build_id.size != dso.build_id.size) {
		SCOPED(free_at) char *name = shown_name(dso.kind, dso.path);
		dso.name = catalog_text(catalog, name);
		dso.path = catalog_text(catalog, dso.path);
		vec_push(&catalog->dsos, dso);
		*row = last_id(&catalog->dsos);
	}
	return *row;
}

uint32_t dsos_of_mapping(struct dsos *dsos, struct mapping *mapping)
{
	if (mapping->dso)
		return mapping->dso;
	const struct map_record *map = &mapping->map;
	struct dso dso = {
		.kind = map->kind,
		.path = catalog_text(dsos->catalog, map->path),
		.build_id = map->build_id,
		.inode = map->inode,
		.inode_generation = map->inode_generation,
		.pid = mapping->pid,
		.map_start = map->start,
		.map_length = map->length,
		.map_offset = map->offset,
		.anchor_symbol = catalog_text(dsos->catalog, map->anchor_symbol),
	};
	const uint32_t *listed = build_id_slot(dsos, map->kind, map->path, false);
	struct latest_file *file = has_inode(map) ? latest_file_at(dsos, map) : NULL;
	bool takes_listed = listed && !dso.build_id.size && (!file || is_same_file(file, map));
	if (takes_listed)
		dso.build_id = dsos->build_ids.items[*listed - 1];
	mapping->dso = intern(dsos, dso);
	if (takes_listed && file)
		file->dso = mapping->dso;
	return mapping->dso;
}

uint32_t dsos_in_process(struct dsos *dsos, struct mapping *mapping, int32_t pid)
{
	if (mapping->map.kind != DSO_JIT || pid == mapping->pid || pid == NO_ID ||
	    !text_ends_with(mapping->map.path, ".map"))
		return dsos_of_mapping(dsos, mapping);
	return dsos_of_mapping(dsos, &(struct mapping){ .map = mapping->map, .pid = pid });
}

uint32_t dsos_of_named_frame(struct dsos *dsos, const struct named_frame *frame)
{
	return intern(dsos, (struct dso){ .kind = frame->kind,
					  .path = frame->path ? frame->path : "",
					  .build_id = frame->build_id,
					  .pid = NO_ID,
					  .has_recorded_names = true,
					  .status = DSO_RECORDED });
}

uint32_t dsos_unmapped(struct dsos *dsos, bool in_kernel)
{
	return intern(dsos, (struct dso){ .kind = in_kernel ? DSO_KERNEL : DSO_UNKNOWN,
					  .path = "",
					  .pid = NO_ID });
}

void dsos_free(struct dsos *dsos)
{
	dsos_forget_build_ids(dsos);
	strpool_free(&dsos->identities);
	vec_free(&dsos->rows);
}
