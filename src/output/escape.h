/*
 * Keeps text from a capture as text. Each of these appends it as valid UTF-8, with no character
 * that could steer a terminal.
 */
#pragma once

#include "base/buffer.h"

/* Control characters become "\x1b" or "\u202e". */
void escape_terminal(struct buffer *out, const char *text);
/* With its quotes. Safe inside an HTML script element too. */
void escape_json(struct buffer *out, const char *text);
/* For content or a quoted attribute, in SVG or HTML. */
void escape_xml(struct buffer *out, const char *text);
void escape_markdown(struct buffer *out, const char *text);
/* Quoted where needed. What a spreadsheet would take for a formula gets a leading apostrophe. */
void escape_csv(struct buffer *out, const char *text);
