/* Text that a command is given. */
#pragma once
#include "base/buf.h"
#include "base/error.h"
#include "base/strlist.h"

/* Appends a text file, or standard input for "-", as UTF-8. */
int read_text_operand(const char *path, size_t max_bytes, struct buf *out, struct error *err);
/* Appends `words` with a space between each two. */
void join_words(const struct strlist *words, struct buf *out);
