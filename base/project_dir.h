/* <project>/.reverify, our folder inside a project. It may have come with a clone or been edited by
 * a model, so no symlink in it is followed. The caller frees each result. */
#pragma once
#include "base/error.h"

/* Its absolute path: `chosen` (from a flag) if not NULL, else REVERIFY_LEDGER_DIR, else .reverify.
 * Relative ones are taken from `project`, or from the working folder if that is NULL. */
char *project_dir_locate(const char *project, const char *chosen);

/* Creates the folder `root`, with a .gitignore of `*`, and the relative `subfolder` in it (NULL for
 * none). Returns the path of the innermost. Refuses a symlink on the way. */
char *project_dir_create(const char *root, const char *subfolder, struct error *err);

/* Fails if .reverify itself or any existing step of `relative` below it is a symlink. */
int project_dir_check(const char *root, const char *relative, struct error *err);
