#include "cli/command.h"

static const struct command *const commands[] = {NULL};

const struct command_group command_group_history = {"Read and edit a chain's history", commands};
