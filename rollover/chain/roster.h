/* The sessions of a chain. Every hook reads and writes chain.json, so it keeps only the latest;
 * the earlier ones are records of sessions.jsonl. */
#pragma once
#include "rollover/chain/chain.h"

/* Every session, oldest first, as chain.h describes them. The caller frees the array. */
cJSON *roster_read(const struct chain *chain, struct error *err);
/* Moves all but the latest sessions out of `chain->sessions`. Any that cannot be stored stays. */
void roster_retire(struct chain *chain);
