#include "symbols/find/candidates.h"

#include "base/text.h"
#include "symbols/elf/zip.h"

static bool has_names(const struct elf_file *file)
{
	return file && elf_section_of_type(file, SHT_SYMTAB);
}

static bool has_dwarf(const struct elf_file *file)
{
	return file && elf_section_named(file, ".debug_info");
}

bool candidates_have_names(const struct candidates *found)
{
	return has_names(found->code) || found->names || has_names(found->dwarf);
}

static bool have_dwarf(const struct candidates *found)
{
	return has_dwarf(found->code) || has_dwarf(found->names) || found->dwarf;
}

bool candidates_are_complete(const struct candidates *found)
{
	if (found->wants_supplement)
		return found->dwarf;
	return found->code && candidates_have_names(found) && have_dwarf(found);
}

struct elf_file *candidates_open(struct candidates *found, const char *path,
				 uint64_t *archive_offset)
{
	const char *member = strstr(found->wanted->path, "!/");
	bool may_be_archive = member || text_ends_with(found->wanted->path, ".apk");
	struct elf_file *file = NULL;
	struct error *error = elf_file_open(path, found->faults, &file);
	*archive_offset = 0;
	if (error && may_be_archive) {
		error_free(error);
		uint64_t offset = found->wanted->map.offset;
		error = read_faults_add(
			found->faults, path,
			zip_open_elf(path, member ? member + 2 : NULL, &offset, &file));
		*archive_offset = member ? 0 : offset;
	}
	if (error)
		search_note(found->log, SEARCH_NOT_FOUND, path, "%s", error->message);
	error_free(error);
	found->log->depends_on_start |=
		file && file->type == ET_EXEC && found->wanted->kind == DSO_USER;
	return file;
}

static bool fits(const struct candidates *found, const struct elf_file *file,
		 uint64_t archive_offset, bool may_be_part)
{
	struct code_map map = found->wanted->map;
	map.offset -= archive_offset;
	if ((file->type == ET_REL) != (found->wanted->kind == DSO_MODULE))
		return false;
	if (found->wanted->kind == DSO_USER)
		return match_map(file, &map, may_be_part) ||
		       (text_equal(found->wanted->path, VDSO_PATH) && match_vdso_map(file, &map)) ||
		       (path_is_jitted(found->wanted->path) && match_jitted_map(file, &map));
	/* The kernel's symbols are checked later, as kallsyms are. */
	const struct elf_section *text = elf_section_named(file, ".text");
	return found->wanted->kind == DSO_KERNEL || !map.length || !text ||
	       text->size <= map.length;
}

bool candidates_could_be(const struct candidates *found, const struct elf_file *file,
			 uint64_t archive_offset)
{
	return elf_file_has_code(file) && match_architecture(file, found->origin) &&
	       fits(found, file, archive_offset, false);
}

static bool refuse(struct candidates *found, const struct elf_file *file, const char *reason)
{
	search_note(found->log, SEARCH_MISMATCH, file->path, "%s", reason);
	return false;
}

static bool refuse_for_id(struct candidates *found, const struct elf_file *file)
{
	search_note(found->log, SEARCH_MISMATCH, file->path, "its build id is %s, not %s",
		    file->build_id.size ? build_id_hex(&file->build_id).text : "missing",
		    build_id_hex(&found->id).text);
	return false;
}

static bool is_trusted_without_id(struct candidates *found, struct elf_file *file,
				  uint64_t archive_offset, enum standing standing)
{
	if (standing == STANDING_NONE || !elf_file_has_code(file))
		return false;
	/* `perf inject` makes up the generation. */
	struct inode_identity inode = found->wanted->inode;
	if (path_is_jitted(found->wanted->path))
		inode.generation = 0;
	const char *doubt = standing == STANDING_HOST ? host_doubt_about(found->origin, inode,
									 file->path, &file->status)
						      : NULL;
	if (doubt) {
		search_note(found->log, host_is(found->origin) ? SEARCH_MISMATCH : SEARCH_NOT_FOUND,
			    file->path, "no build id was recorded, and %s", doubt);
		return false;
	}
	return fits(found, file, archive_offset, standing == STANDING_HOST) ||
	       refuse(found, file, "its segments do not fit the recorded map");
}

static bool is_trusted(struct candidates *found, struct elf_file *file, uint64_t archive_offset,
		       enum standing standing)
{
	if (found->id.size && build_id_equal(&found->id, &file->build_id))
		return true;
	if (!match_architecture(file, found->origin)) {
		/* Of course this host's files do not suit another machine's capture. */
		if (standing == STANDING_GIVEN)
			search_note(found->log, SEARCH_WRONG_ARCH, file->path, "it is for %s%s",
				    file->big_endian ? "big-endian " : "", file->arch->name);
		return false;
	}
	if (found->code && (!found->id.size || !file->build_id.size))
		return (elf_file_has_code(file) && match_loaded_bytes(found->code, file)) ||
		       match_debug_link(found->code, file) ||
		       (standing == STANDING_GIVEN &&
			refuse(found, file, "it is from another build"));
	if (!found->id.size)
		return is_trusted_without_id(found, file, archive_offset, standing);
	bool is_worth_noting =
		standing == STANDING_GIVEN || (!found->code && host_is(found->origin));
	return is_worth_noting && refuse_for_id(found, file);
}

static struct elf_file **vacancy_for(struct candidates *found, const struct elf_file *file)
{
	if (found->wants_supplement)
		return found->dwarf ? NULL : &found->dwarf;
	if (!found->code && elf_file_has_code(file))
		return &found->code;
	if (!have_dwarf(found) && has_dwarf(file))
		return &found->dwarf;
	return !candidates_have_names(found) && has_names(file) ? &found->names : NULL;
}

void candidates_judge(struct candidates *found, struct elf_file *file, uint64_t archive_offset,
		      enum standing standing)
{
	struct elf_file **vacancy = vacancy_for(found, file);
	if (!vacancy || !is_trusted(found, file, archive_offset, standing)) {
		elf_file_close(file);
		return;
	}
	*vacancy = file;
	if (vacancy == &found->code)
		found->archive_offset = archive_offset;
	if (!found->id.size)
		found->id = file->build_id;
	search_note(found->log, SEARCH_UNVERIFIED, file->path, "%s",
		    has_dwarf(file)   ? (has_names(file) ? "has symbols and source lines"
							 : "has source lines")
		    : has_names(file) ? "has symbols"
		    : elf_section_named(file, ".gnu_debugdata") ? "has MiniDebugInfo"
								: "is stripped");
}

/* Without the file that was mapped, one that describes it has to stand in. */
static void promote_debug_file(struct candidates *found)
{
	struct elf_file **debug =
		has_names(found->dwarf) || !found->names ? &found->dwarf : &found->names;
	if (!*debug)
		return;
	if (found->wanted->kind != DSO_USER ||
	    match_restore_code_offset(*debug, &found->wanted->map)) {
		found->code = *debug;
		*debug = NULL;
	} else {
		search_note(found->log, SEARCH_NOT_FOUND, (*debug)->path,
			    "a debug file that cannot be placed without its binary");
		found->log->outcome = SEARCH_NOT_FOUND;
	}
}

struct binary *candidates_assemble(struct candidates *found)
{
	if (!found->code)
		promote_debug_file(found);
	if (!found->code) {
		elf_file_close(found->names);
		elf_file_close(found->dwarf);
		return NULL;
	}
	struct binary *binary = binary_of_file(found->code);
	binary_set_archive_offset(binary, found->archive_offset);
	if (found->names)
		binary_add_debug_file(binary, found->names);
	if (found->dwarf)
		binary_add_debug_file(binary, found->dwarf);
	found->log->outcome = found->wanted->build_id.size ? SEARCH_VERIFIED : SEARCH_UNVERIFIED;
	return binary;
}
