#include "cli/command.h"

extern const struct command command_mcp;

static const struct command *const commands[] = {&command_mcp, NULL};

const struct command_group command_group_mcp = {"Serve agents", commands};
