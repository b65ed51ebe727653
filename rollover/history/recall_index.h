/* The FTS5 table passages(text, source, session, about), brought up to date when it is opened. */
#pragma once
#include "rollover/chain/chain.h"

#include <sqlite3.h>

/* `path` is NULL for memory. A damaged file is removed, and the call fails. */
sqlite3 *recall_index_open(const struct chain *chain, const char *path, struct error *err);
void recall_index_release(sqlite3 **index);
