/* A JSON Lines file in a chain's folder, to which records are only added. Each has a version. */
#pragma once
#include "rollover/chain.h"

/* A record with its version, the time, and the chain's latest session. */
NEVER_NULL cJSON *journal_record(const struct chain *chain, const char *kind);
/* The caller holds the chain's lock. */
int journal_append(const struct chain *chain, const char *name, const cJSON *record, bool durable,
                   struct error *err);
/* All records, as an array. A missing file has none, a line torn by a crash is passed over, and a
 * newer record is an error. */
cJSON *journal_read(const struct chain *chain, const char *name, struct error *err);
