/* What a hand-off's prose states in passing that a program can check. Pure text work. It leans
 * towards missing a statement: a file that is only planned, or was deleted, is not a lie. */
#pragma once
#include "rollover/handoff/handoff.h"

enum { PROSE_MAX_OF_A_KIND = 100 };

struct prose {
    struct strlist paths;   /* under Identifiers, as files that exist now */
    struct strlist commits; /* under Identifiers, as commits of this repository */
    struct strlist passing; /* under Checks, commands said to pass */
    struct strlist quotes;  /* anywhere, as the user's words */
};

/* Start from {0}. */
void prose_read(const struct handoff *handoff, struct prose *prose);
void prose_release(struct prose *prose);
#define AUTO_PROSE AUTO(prose_release) struct prose

/* Whether the line opens or closes a fenced block. */
bool prose_is_fence(struct bytes line);
