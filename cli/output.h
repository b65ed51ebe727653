/* Results go to stdout, progress and errors to stderr. `main` reports a failed write. */
#pragma once
#include "base/json.h"

#include <stdio.h>
#include <sys/types.h>

enum colour { COLOUR_PLAIN, COLOUR_GREEN, COLOUR_RED, COLOUR_YELLOW, COLOUR_DIM, COLOUR_BOLD };

/* The escape sequence; empty unless `stream` is a terminal and NO_COLOR is unset. */
const char *output_colour(FILE *stream, enum colour colour);

void output_json(const cJSON *result);      /* indented */
void output_json_line(const cJSON *result); /* on one line */
/* Writes a file that the user named, through the path as it is: it may be a link or a device. */
int output_file(const char *path, struct bytes content, mode_t mode, struct error *err);

/* These escape control characters, so they can take text from a target or a model. */
void output_text(const char *text);
PRINTF_LIKE(1, 2) void output_line(const char *format, ...);
/* "reverify: ..." on stderr. */
PRINTF_LIKE(1, 2) void output_notice(const char *format, ...);
