/* A masked copy of what was said and seen in each session, for recall. A harness may delete or
 * compress its own transcripts; this stays. */
#pragma once
#include "drivers/harness/transcript.h"
#include "rollover/chain/chain.h"

#define SIZES_JOURNAL "sizes.jsonl" /* offset and tokens, each time that the size changes */

/* Who a passage is from, which is also its record's kind. */
#define SOURCE_USER "user"
#define SOURCE_TOOL "tool"
#define SOURCE_MODEL "model"

/* Keeps the text of a user, a model or a tool, and the size of each request. */
int conversation_note(const struct chain *chain, const struct transcript_item *item,
                      struct error *err);

/* The caller frees it. */
char *conversation_path(const struct chain *chain, uint64_t session);
/* A session's passages, each once: an array of {kind, session, text, about}. */
cJSON *conversation_read(const struct chain *chain, uint64_t session, struct error *err);
/* The model's last answer before `offset` in the latest session, or NULL. The caller frees it. */
char *conversation_answer_before(const struct chain *chain, uint64_t offset);
