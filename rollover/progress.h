/* Whether a chain is getting anywhere. Progress is anything that it has not seen before: a fact,
 * the content of its files, or a file that it read. Call these under the chain's lock. */
#pragma once
#include "base/map.h"
#include "drivers/harness/transcript.h"
#include "rollover/chain/chain.h"

/* At a chain's start: notes the tree as it is, also for # WORKSPACE. Takes two seconds at most. */
void progress_start(const struct chain *chain);
/* For every transcript item. One that comes again changes nothing. `seen` starts empty, and
 * spares later items the reading of the log. */
int progress_note(const struct chain *chain, struct map *seen, const struct transcript_item *item,
                  struct error *err);
/* The chain has recorded a fact that it did not have. */
int progress_note_fact(const struct chain *chain, struct error *err);
/* Whether there was any since the last call. Call it once at each receipt, after handoff_accept.
 * Where that cannot be told, the answer is yes. */
bool progress_made(const struct chain *chain);
