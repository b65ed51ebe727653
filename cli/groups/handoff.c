#include "cli/command.h"

static const struct command *const commands[] = {NULL};

const struct command_group command_group_handoff = {"Record checks", commands};
