/* SQLite takes a damaged write-ahead log for one that a crash cut short. It drops all that follows
 * the damage, says nothing, and overwrites it. So the log is checked before SQLite sees it. */
#pragma once
#include <stdbool.h>

/* Whether the log has committed transactions that SQLite would drop. Damage in the last one looks
 * just like a crash, and is not found. Others may be writing meanwhile. */
bool wal_is_damaged(const char *path);
