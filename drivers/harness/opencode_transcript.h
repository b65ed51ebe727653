/* OpenCode keeps no transcript file, so our plugin writes one: a line {info, parts} for each
 * finished message as the SDK gives it, and {"idle": true} when a turn has ended for good. */
#pragma once
#include "drivers/harness/transcript.h"

extern const struct transcript_format opencode_transcript;
