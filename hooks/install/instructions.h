/* Our block in a file of instructions for the model, such as AGENTS.md. */
#pragma once
#include "hooks/install/plan.h"

/* Appends the block, markers included. */
void instructions_block(struct buf *out, const char *newline);
/* Stages the file with the block replaced in place, or else added at the end. */
int instructions_stage(struct plan *plan, const char *path, struct error *err);
