/* A fork of a successor has a new id, and of the sessions before it only their opening. */
#pragma once
#include "drivers/harness/transcript.h"
#include "rollover/chain/chain.h"

/* If `item` is another chain's opening at the start of this one, takes over the messages that the
 * opening stood for. */
int fork_note(struct chain *chain, const struct transcript_item *item, struct error *err);
