/* A masked copy of what was said and seen in each session, for recall. A harness may delete or
 * compress its own transcripts; this stays. */
#pragma once
#include "drivers/harness/transcript.h"
#include "rollover/chain.h"

#define CONVERSATION_FOLDER "conversation"

/* Who a passage is from, which is also its record's kind. */
#define SOURCE_USER "user"
#define SOURCE_TOOL "tool"
#define SOURCE_MODEL "model"

/* Keeps the item if a model or a tool wrote it, or if it is the user's words. */
int conversation_note(const struct chain *chain, const struct transcript_item *item,
                      struct error *err);
