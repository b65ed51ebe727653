/* Carries a headless CLI's stdout to ours, holding back what only the last session may print. */
#pragma once
#include "drivers/harness/harness.h"

struct relay {
    const struct harness *harness;
    const struct invocation *invocation;
    struct headless_output output;
    /* With streamed input, called whenever a turn's result is held, to drop or finish it. */
    void (*settle_turn)(void *context);
    void *context;
    struct buf partial_line;
    bool reader_gone;     /* nobody reads our stdout any more */
    struct error failure; /* of a write that somebody would have read */
};

/* Reads what `fd` has now. False at its end, or once our own stdout is gone. */
bool relay_pump(struct relay *relay, int fd);
/* Takes a last line that has no line end. */
void relay_end_session(struct relay *relay);
/* The session has a successor, so what it held is dropped. */
void relay_drop_held(struct relay *relay);
/* Prints what the last session held, with `answer` (or NULL) as harness.finish_output describes. */
void relay_finish(struct relay *relay, const char *answer);
void relay_release(struct relay *relay);
