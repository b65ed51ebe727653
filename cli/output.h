/* Results go to stdout, progress and errors to stderr. `main` reports a failed write. */
#pragma once
#include "base/json.h"

#include <stdio.h>

enum colour { COLOUR_PLAIN, COLOUR_GREEN, COLOUR_RED, COLOUR_YELLOW, COLOUR_DIM, COLOUR_BOLD };

/* The escape sequence; empty unless `stream` is a terminal and NO_COLOR is unset. */
const char *output_colour(FILE *stream, enum colour colour);

void output_json(const cJSON *result);      /* indented */
void output_json_line(const cJSON *result); /* on one line */
/* These escape control characters, so they can take text from a target or a model. */
void output_text(const char *text);
PRINTF_LIKE(1, 2) void output_line(const char *format, ...);
/* "reverify: ..." on stderr. */
PRINTF_LIKE(1, 2) void output_notice(const char *format, ...);
