/* How a chain is stored: one table row for each member. */
#pragma once
#include "rollover/chain/chain.h"

/* A member that `document` lacks, or has in the wrong type, is left empty. NULL gives an empty
 * chain. */
void chain_fields_read(struct chain *chain, const cJSON *document);
void chain_fields_write(const struct chain *chain, cJSON *document);
/* Empties the members that speak of one session, or all of them. */
void chain_fields_clear_session(struct chain *chain);
void chain_fields_release(struct chain *chain);

const char *next_step_name(enum next_step step);
const char *succession_name(enum succession succession);
