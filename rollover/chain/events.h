/* Reading events.jsonl, which chain_log writes. */
#pragma once
#include "rollover/chain/chain.h"

/* The chain's events, oldest first, as an array. */
cJSON *events_of_chain(const struct chain *chain, struct error *err);
