/* Telling our own prompts from the user's words. */
#pragma once
#include "rollover/chain/chain.h"

#define SENT_JOURNAL "sent.jsonl"

/* Records a prompt of ours, so that it is never taken for the user's, even with other white space.
 * If more follows it in one message, that part is the user's. */
int sent_record(const struct chain *chain, const char *text, struct error *err);
/* Sets `*len` to how much of the start of `text` is a prompt that we sent, or 0. */
int sent_match(const struct chain *chain, const char *text, size_t *len, struct error *err);
/* The session in which we sent exactly `text`, or 0. */
uint64_t sent_session(const struct chain *chain, const char *text);
/* Whether `text` starts as our prompts do. */
bool sent_is_tagged(const char *text);
