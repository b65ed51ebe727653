/* A large file in memory, which others may rewrite or cut short meanwhile.
 *
 * Reading it never faults: what is gone reads as zeros, and zeros follow its end, so a string that
 * loses its NUL still ends. Whatever was read counts only if live_file_has_changed is false after.
 */
#pragma once
#include "base/bytes.h"

struct error;
struct live_file;

/* Maps the regular file behind `fd`, and keeps a descriptor of its own. `name` is for errors. */
struct live_file *live_file_open(int fd, const char *name, struct error *err);
void live_file_close(struct live_file *file); /* accepts NULL */

struct bytes live_file_bytes(const struct live_file *file);
/* Removing the file, or replacing it by a rename, is no change: the mapping keeps the old one. */
bool live_file_has_changed(const struct live_file *file);
