#include "views/info/advice.h"

#include <ctype.h>
#include <math.h>

#include "arch/arch.h"
#include "base/chain.h"
#include "base/text.h"
#include "output/value.h"
#include "query/remedy.h"

/* Below this, a function with a tenth of the samples is not known to within a third. */
#define FEW_SAMPLES 400

static const char *why_empty(const struct catalog *catalog)
{
	each_row(note, &catalog->notes) {
		if (note->id == NOTE_HARDWARE_TRACE)
			return "it holds only a hardware trace, which `perf inject --itrace` turns into samples";
		if (note->kind == NOTE_DAMAGED)
			return "it ends before the first one";
		if (note->kind == NOTE_SKIPPED)
			return "what may have been samples was skipped";
	}
	if (warnings_lost_records(catalog, ALL_RUNS))
		return "they were all lost";
	each_row(event, &catalog->events) {
		if (text_starts_with(event->name, "cycles") ||
		    text_starts_with(event->name, "cpu-cycles"))
			return "the program ended too soon, or the machine has no working cycle counter, as "
			       "in WSL2, virtual machines and many routers: record with -e cpu-clock";
	}
	if (catalog->events.count > 1 && catalog->events.items[1].is_tracepoint)
		return "no tracepoint fired in the recorded tasks; -a records them all";
	return "the program was idle, or ended before the first one was due";
}

static void advise_on_missing_chains(struct warnings *warnings, const struct arch *arch,
				     const char *release)
{
	if (!release || !isdigit((uint8_t)*release))
		warnings_add(warnings, "%s: record with --call-graph dwarf, which needs %s",
			     arch->chain_fault, arch->dumping_needs);
	else if (strverscmp(release, arch->dumping_kernel) >= 0)
		warnings_add(warnings, "%s: record with --call-graph dwarf", arch->chain_fault);
	else
		warnings_add(
			warnings,
			"%s; --call-graph dwarf would give them, but needs %s, and this kernel is %.*s",
			arch->chain_fault, arch->dumping_needs, (int)strspn(release, "0123456789."),
			release);
}

/* simpleperf's stacks are chains too once it has unwound them, which its -g does. */
static bool has_frame_pointer_chains(const struct catalog *catalog, const char *format)
{
	const char *command = catalog_fact(catalog, 1, FACT_COMMAND);
	return !text_equal(format, "simpleperf") || (command && strstr(command, "--call-graph fp"));
}

static void advise_on_stacks(struct warnings *warnings, const struct catalog *catalog)
{
	enum call_graph best = CALL_GRAPH_NONE;
	each_row(row, &catalog->run_events)
		best = MAX(best, row->call_graph);
	const struct arch *arch = arch_from_name(catalog_fact(catalog, 1, FACT_ARCH));
	const char *format = catalog_fact(catalog, 1, FACT_FORMAT);
	/* Text does not say how it was recorded. */
	if (!format || !(text_starts_with(format, "perf.data") || text_equal(format, "simpleperf")))
		return;
	if (arch->user_chains == USER_CHAINS_NONE && best <= CALL_GRAPH_CHAIN)
		advise_on_missing_chains(warnings, arch,
					 catalog_fact(catalog, 1, FACT_KERNEL_RELEASE));
	else if (best == CALL_GRAPH_NONE)
		warnings_add(warnings,
			     "there are no call stacks: record with -g, or with --call-graph "
			     "dwarf for code without frame pointers");
	else if (best == CALL_GRAPH_CHAIN && arch->user_chains == USER_CHAINS_RARE &&
		 has_frame_pointer_chains(catalog, format))
		warnings_add(warnings, "%s: record with --call-graph dwarf", arch->chain_fault);
}

static void advise_on_addresses(struct warnings *warnings, const struct catalog *catalog,
				double samples)
{
	double at_zero = 0, hidden = 0, unmapped = 0;
	each_row(location, &catalog->locations) {
		const struct dso *dso = &catalog->dsos.items[location->dso];
		uint32_t function = catalog_holder(catalog, row_id(&catalog->locations, location));
		if (!location->has_offset || catalog->functions.items[function].name ||
		    (*dso->path && dso->status != DSO_HIDDEN))
			continue;
		*(!location->offset         ? &at_zero
		  : dso->kind == DSO_KERNEL ? &hidden
					    : &unmapped) += location->samples;
	}
	if (at_zero > samples / 2 && catalog->fields.count > 1)
		warnings_add(
			warnings,
			"this kernel's tracepoints record no address, so their samples have no "
			"function unless they have a call_site field");
	if (hidden > 0)
		warnings_add(
			warnings,
			"some kernel samples lie in no known map; if the kernel's addresses "
			"were hidden, record as root or after `sysctl kernel.kptr_restrict=0`");
	if (unmapped > samples / 10)
		warnings_add(
			warnings,
			"%.0f%% of samples lie in no recorded map; the maps may have been lost or "
			"overwritten, so try a larger -m, or -p with --tail-synthesize",
			100 * unmapped / samples);
}

static void advise_on_chains(struct warnings *warnings, const struct catalog *catalog,
			     double samples)
{
	double frameless = 0, unchecked = 0;
	each_row(location, &catalog->locations) {
		if ((location->chain & CHAIN_NO_FRAME) &&
		    !(location->chain & CHAIN_RETURNS_TO_LINK))
			frameless += location->samples;
		/* Where names are missing too, the advice on binaries says enough. */
		uint32_t function = catalog_holder(catalog, row_id(&catalog->locations, location));
		if ((location->chain & CHAIN_NO_BINARY) && catalog->functions.items[function].name)
			unchecked += location->samples;
	}
	if (frameless > samples / 10)
		warnings_add(warnings,
			     "%.0f%% of samples are in code that keeps no frame pointer, so their "
			     "callers are lost, or shown as " GAP_NAME
			     ": record with --call-graph dwarf",
			     100 * frameless / samples);
	if (unchecked > samples / 10)
		warnings_add(
			warnings,
			"%.0f%% of samples are in binaries that were not found, so their stacks "
			"may skip the leaf's caller",
			100 * unchecked / samples);
}

static bool is_sampled(const struct catalog *catalog)
{
	each_row(row, &catalog->run_events) {
		const struct event *event = &catalog->events.items[row->event];
		if (row->samples != 0 && (event->is_tracepoint || event->counts_unknown))
			return false;
	}
	return true;
}

void advice_on_recording(struct warnings *warnings, const struct catalog *catalog, double samples)
{
	if (samples == 0) {
		warnings_add(warnings, "the capture has no samples: %s", why_empty(catalog));
		return;
	}
	if (samples < FEW_SAMPLES && is_sampled(catalog))
		warnings_add(
			warnings,
			"only %.0f sample%s, so shares may be off by %.0f points: record for longer or "
			"at a higher frequency",
			samples, plural(samples), 100 / sqrt(MAX(samples, 1)));
	advise_on_stacks(warnings, catalog);
	advise_on_chains(warnings, catalog, samples);
	advise_on_addresses(warnings, catalog, samples);
}

static bool is_found(const struct dso *dso)
{
	return dso->status == DSO_VERIFIED || dso->status == DSO_UNVERIFIED ||
	       dso->status == DSO_STRIPPED;
}

static bool lacked_binary(const struct unwind_tally *tally)
{
	return text_equal(tally->outcome, UNWIND_BINARY_MISSING_NAME);
}

static const char *unless_gone(const struct database *database)
{
	return remedy_has_captures(database)
		       ? ""
		       : " (the database does not keep stack dumps, so this needs the capture)";
}

void advice_on_unwinding(struct warnings *warnings, const struct database *database)
{
	const struct catalog *catalog = database->catalog;
	double stopped = 0;
	each_row(tally, &catalog->unwind_tallies) {
		if (lacked_binary(tally) && is_found(&catalog->dsos.items[tally->dso]))
			stopped += (double)tally->samples;
	}
	if (stopped > 0 && remedy_was_symbolized(database))
		warnings_add(
			warnings,
			"%s stack%s stopped at a binary that has been found since, and only an "
			"import can unwind further: `%s`%s",
			format_number(stopped, STYLE_COUNT).text, plural(stopped),
			remedy_import(database, ""), unless_gone(database));
}

/* Whether unwinding stopped in a binary, or for want of one, so that it may never have got as far
 * as this one. */
static bool may_unwind_further(const struct catalog *catalog, const struct dso *dso,
			       bool *stopped_here)
{
	bool may = false;
	each_row(tally, &catalog->unwind_tallies) {
		const struct dso *stop = &catalog->dsos.items[tally->dso];
		if (dso->kind != DSO_USER || stop->kind != DSO_USER)
			continue;
		*stopped_here |= stop->path == dso->path && lacked_binary(tally) && !is_found(stop);
		may |= stop->path == dso->path || (lacked_binary(tally) && stop->path[0] != '[');
	}
	return may;
}

static char *what_to_fetch(const struct dso *dso)
{
	SCOPED(free_at) char *id =
		dso->build_id.size ? xasprintf(" (build id %s)", build_id_hex(&dso->build_id).text)
				   : xstrdup("");
	if (text_equal(dso->path, "[vdso]"))
		return xasprintf("the vdso*.so.dbg from the build of the recorded kernel%s", id);
	if (dso->status == DSO_MISMATCH || dso->status == DSO_WRONG_ARCH)
		return xasprintf("the very %s that was recorded%s", dso->name, id);
	if (dso->status == DSO_NOT_FOUND || dso->status == DSO_RECORDED)
		return xasprintf("%s%s", dso->path, id);
	return xasprintf("an unstripped %s or its debug file%s", dso->name, id);
}

/* The jitdump that the process of `dso` wrote, or NULL. */
static const struct dso *dump_of(const struct catalog *catalog, const struct dso *dso)
{
	each_row(other, &catalog->dsos) {
		if (other->kind == DSO_JIT && other->run == dso->run && other->pid == dso->pid &&
		    text_ends_with(other->path, ".dump"))
			return other;
	}
	return NULL;
}

static char *advice_on_jit_code(const struct database *database, const struct dso *dso)
{
	const struct dso *dump = dump_of(database->catalog, dso);
	if (dump && !is_found(dump))
		return xasprintf("%s, where DIR holds the recorded process's %s",
				 remedy_import(database, "--symfs DIR"), dump->path);
	/* The runtime has named all that it will. */
	if (dump || is_found(dso))
		return NULL;
	return xasprintf("%s, where DIR holds the device's /tmp/perf-%d.map. Node writes one with "
			 "--perf-basic-prof, Java with `jcmd PID Compiler.perfmap`, Python with "
			 "-X perf and .NET with DOTNET_PerfMapEnabled=1",
			 remedy_symbolize(database, "--symfs DIR"), dso->pid);
}

char *advice_on_binary(const struct database *database, const struct binary_coverage *binary)
{
	const struct dso *dso = binary->dso;
	bool stopped_here = false;
	bool needs_import = may_unwind_further(database->catalog, dso, &stopped_here);
	if ((binary->samples == 0 || !binary->unnamed_addresses) && !stopped_here)
		return NULL;
	bool has_addresses = dso->map_length;
	if (!has_addresses || dso->kind == DSO_DEX || dso->kind == DSO_BPF)
		return NULL;
	if (dso->status == DSO_HIDDEN)
		return xstrdup("record again as root, or after `sysctl kernel.kptr_restrict=0`");
	if (dso->kind == DSO_JIT)
		return text_ends_with(dso->path, ".map") ? advice_on_jit_code(database, dso) : NULL;
	/* Of the maps that the kernel gives a process, only the vdso has a file. */
	if (dso->kind == DSO_USER && dso->path[0] == '[' && !text_equal(dso->path, "[vdso]"))
		return NULL;

	/* What a full symbol table leaves out is padding, or no code at all. */
	if (dso->kind != DSO_MODULE &&
	    (dso->status == DSO_VERIFIED || dso->status == DSO_UNVERIFIED))
		return NULL;

	if (dso_kind_is_kernel(dso->kind))
		return xasprintf("%s, with a copy of the device's /proc/kallsyms%s",
				 remedy_symbolize(database, "--kallsyms FILE"),
				 dso->kind == DSO_KERNEL ? "; or --vmlinux FILE"
							 : " from the same boot");
	SCOPED(free_at) char *wanted = what_to_fetch(dso);
	return xasprintf("%s, where DIR holds %s%s",
			 (needs_import ? remedy_import : remedy_symbolize)(database, "--symfs DIR"),
			 wanted, needs_import ? unless_gone(database) : "");
}
