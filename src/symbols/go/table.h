/*
 * Go's function table, .gopclntab. The runtime needs it for its own tracebacks, so stripping leaves
 * it in. It has each function's name, and for each instruction a line and the size of the frame.
 */
#pragma once

#include "symbols/go/module.h"
#include "symbols/symtab.h"

struct go_table {
	struct go_module module;
	unsigned quantum; /* the unit of distances in code */
	size_t count;
	struct bytes index, functions, names, units, files, series;
};

struct go_function {
	uint64_t start, end; /* with the padding after it */
	const char *name;
	bool is_outermost;
	/* Where each series starts, or 0. */
	uint32_t frame_sizes, files, lines, inlined_calls;
	uint32_t unit;
	uint64_t inline_tree; /* its address, or 0 */
};

/* Reads the values that something takes in the course of a function. */
struct go_series {
	struct cursor c;
	unsigned quantum;
	uint64_t start, limit;
	uint64_t end; /* `value` holds up to here */
	int32_t value;
};

/* NULL if the file has none. It borrows the file, and counts what is damaged as its omissions. */
struct go_table *go_table_open(struct elf_file *file);
void go_table_close(struct go_table *table);

void go_table_add_symbols(const struct go_table *table, struct symtab *symtab);
bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *out);
/* How far the stack pointer has moved since the function was entered. */
bool go_frame_size(const struct go_table *table, const struct go_function *function,
		   uint64_t address, int32_t *size);

struct go_series go_series_of(const struct go_table *table, const struct go_function *function,
			      uint32_t offset);
bool go_series_next(struct go_series *series);

/* These give NULL if there is none. */
const char *go_function_name(const struct go_table *table, uint64_t offset);
const char *go_file_name(const struct go_table *table, const struct go_function *function,
			 int32_t number);
