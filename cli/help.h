/* Help texts, made from the command table. */
#pragma once
#include "cli/command.h"

void help_overview(struct buf *out);
void help_command(struct buf *out, const struct command *command);
/* The visible command whose name is nearest to `typed`, or NULL. */
const char *help_suggest_command(const char *typed);
