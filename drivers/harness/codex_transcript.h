/* Codex's transcript, which it calls a rollout. */
#pragma once
#include "drivers/harness/transcript.h"

extern const struct transcript_format codex_transcript;
