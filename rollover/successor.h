/* Consuming a receipt, and what the session that follows is told. The chain must be locked, and the
 * caller saves it. */
#pragma once
#include "drivers/harness/harness.h"
#include "rollover/chain/chain.h"

/* Hook context is cut or moved to a file past about 10,000 bytes. */
enum { CONTEXT_CHANNEL_BYTES = 9000 };

enum takeover {
    TAKEOVER_NONE,     /* the session goes on, or has ended */
    TAKEOVER_FINISHED, /* headless, and the hand-off says `done` or `wait` */
    TAKEOVER_STOPPED,  /* by a limit */
    TAKEOVER_OPEN,
};

/* Asks the guard whether a successor is due now, and logs the answer. */
enum takeover successor_take(struct chain *chain);
/* Makes one due although the model thinks that it has finished, unless a limit forbids it. */
enum takeover successor_force(struct chain *chain);
void successor_explain_stop(const struct chain *chain, struct buf *notice);

/* The successor's first prompt; empty if it must wait for the user. `reader` is the CLI that takes
 * it as typed text, or NULL if it goes in process. An opening that cannot be the prompt is left due
 * as hook context. */
int successor_prompt(struct chain *chain, const struct harness *reader, struct buf *prompt,
                     struct error *err);

/* One line for the user: the fresh session, and how to reopen `harness`'s `old_session`. */
void successor_announce(const struct chain *chain, uint64_t number, const char *harness,
                        const char *old_session, struct buf *notice);
/* Starts the successor as a background session of `chain->words`, and appends what the CLI said. */
int successor_start_background(struct chain *chain, struct buf *notice, struct error *err);
