/* The kernel's constant strings, which events refer to by address, and trace_printk()'s messages.
 */
#pragma once

#include "base/buffer.h"
#include "base/strpool.h"
#include "formats/ftrace/kernel_code.h"

/* All zeroes is an empty table. */
struct printk_formats {
	struct idmap by_address;
	struct strpool texts;
};

/* Adds the text of tracefs's printk_formats. */
void printk_formats_add(struct printk_formats *formats, struct bytes text);
/* NULL if there is none. */
const char *printk_formats_find(const struct printk_formats *formats, uint64_t address);
void printk_formats_free(struct printk_formats *formats);

/* The values of one trace_printk(), as the kernel's vbin_printf() packs them. */
struct printk_arguments {
	struct cursor packed;
	size_t long_size;
	struct kernel_code *code;
};

/* Appends the message, as far as the arguments reach. */
void printk_format(const char *format, struct printk_arguments *arguments, struct buffer *out);
