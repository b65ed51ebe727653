#include "cli/handoff/check.h"

static const struct command *const commands[] = {&command_check, NULL};

const struct command_group command_group_handoff = {"Record checks", commands};
