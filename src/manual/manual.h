/*
 * The parts of the man page and the shell completions that come from the command table. The
 * build fills the templates of this folder with them; none of this is linked into pdb.
 */
#pragma once

#include "base/buffer.h"

/* Stands for the name that pdb is installed under, in a template and in these parts. */
#define PROGRAM_MARK "@PROGRAM@"

void manual_put_man_commands(struct buffer *out);
void manual_put_man_shared_options(struct buffer *out);
void manual_put_bash_commands(struct buffer *out);
void manual_put_bash_arguments(struct buffer *out);
void manual_put_zsh_commands(struct buffer *out);
void manual_put_zsh_arguments(struct buffer *out);
