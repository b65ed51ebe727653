/* ledger.db and the files that SQLite keeps beside it, in the folder `root`.
 *
 * Invariant: they are opened only under the shared lock, and moved only under the exclusive one. So
 * no connection pairs one database with another's log. */
#pragma once
#include "base/error.h"
#include "base/memory.h"

#include <stdbool.h>

#define LEDGER_FILE_NAME "ledger.db"

/* Sets `*lock` to a descriptor that holds the lock, or to -1 where a folder cannot be locked. */
int ledger_files_lock(const char *root, bool exclusive, unsigned wait_ms, int *lock,
                      struct error *err);
/* Fails unless each is a regular file or missing. */
int ledger_files_check(const char *root, struct error *err);
/* Whether there is a log that SQLite would discard along with its facts. */
bool ledger_files_log_is_damaged(const char *root);
/* Creates an empty database if there is none. No connection of ours may have it open meanwhile:
 * closing a descriptor drops the process's locks on that file. */
int ledger_files_create(const char *root, struct error *err);
/* Always returns -1: `err` says where they are kept now, or why they could not be moved. */
int ledger_files_set_aside(const char *root, struct error *err);
/* What SQLite opens. The caller frees it. */
NEVER_NULL char *ledger_files_uri(const char *root);
