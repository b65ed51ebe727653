#include "cli/recovery/commands.h"

static const struct command *const commands[] = {&command_functions, &command_instructions,
                                                 &command_score, NULL};

const struct command_group command_group_recovery = {"Recover code", commands};
