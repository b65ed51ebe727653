#include "cli/verify/commands.h"

static const struct command *const commands[] = {&command_verify, &command_replay, &command_kinds,
                                                 NULL};

const struct command_group command_group_verify = {"Verify claims", commands};
