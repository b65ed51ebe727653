/* What a model is shown in one session. Roles alternate by construction. Start from {0}. */
#pragma once
#include "base/buf.h"
#include "base/strlist.h"

/* Hex and JSON take more tokens than prose does, so this errs on the high side for prose. */
enum { BYTES_PER_TOKEN = 3 };

struct conversation {
    /* The system message. Servers that drop old messages keep it, so it holds the goal and facts.
     */
    struct buf instructions; /* the same for every session, so that servers can cache it */
    struct buf opening;
    struct strlist messages; /* ours at even positions, the model's at odd ones; ours is last */
};

void conversation_release(struct conversation *conversation); /* leaves it empty and usable */
size_t conversation_bytes(const struct conversation *conversation);
void conversation_system_text(const struct conversation *conversation, struct buf *out);

static inline bool conversation_is_ours(size_t position) {
    return position % 2 == 0;
}
