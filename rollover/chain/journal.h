/* A JSON Lines file in a chain's folder, to which records are only added. Each has a version. */
#pragma once
#include "rollover/chain/chain.h"

/* A record with its version, the time, and the chain's latest session. */
NEVER_NULL cJSON *journal_record(const struct chain *chain, const char *kind);
/* The caller holds the chain's lock. A durable record is synced, and has a spare copy that readers
 * fall back on. */
int journal_append(const struct chain *chain, const char *name, const cJSON *record, bool durable,
                   struct error *err);
/* May keep the record, with json_take. */
typedef void journal_visitor(cJSON **record, void *context);
/* Visits the records in order, holding one at a time. A missing file has none, a line torn by a
 * crash is passed over, and a newer record is an error. */
int journal_visit(const struct chain *chain, const char *name, journal_visitor *visit,
                  void *context, struct error *err);
/* The same records, as an array. */
cJSON *journal_read(const struct chain *chain, const char *name, struct error *err);
