/* Paths. The caller frees each `char *` result. */
#pragma once
#include "base/memory.h"

#include <stdbool.h>

/* An absolute `name` wins over `folder`. */
NEVER_NULL char *path_join(const char *folder, const char *name);
NEVER_NULL char *path_parent(const char *path);
/* The part after the last slash, inside `path`. */
const char *path_name(const char *path);
/* What follows `folder` in `path`: "" if they are the same, NULL if `path` is not inside it. */
const char *path_below(const char *folder, const char *path);
/* With symlinks resolved if the path exists, else joined to the working folder. */
NEVER_NULL char *path_absolute(const char *path);
/* `name` under the user's home folder, or NULL if there is none. */
char *path_in_home(const char *name);
/* The executable that a shell would run for `name`, or NULL. */
char *path_find_program(const char *name);
/* `name` in the folder of the running program. */
NEVER_NULL char *path_beside_program(const char *name);
/* Whether outside text can serve as one file name: 1 to 128 of [A-Za-z0-9._-], no leading dot. */
bool path_is_safe_name(const char *name);
