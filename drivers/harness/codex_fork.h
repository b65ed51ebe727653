/* A forked Codex session holds only its new lines, and points back to the one that it came from. */
#pragma once
#include "drivers/harness/transcript.h"

/* Emits the user's words from the part of an earlier transcript that `base` names, if any. */
void codex_read_fork_base(const cJSON *base, struct transcript_reader *reader);
