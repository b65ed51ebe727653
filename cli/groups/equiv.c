#include "cli/command.h"

extern const struct command command_equiv;

static const struct command *const commands[] = {&command_equiv, NULL};

const struct command_group command_group_equiv = {"Compare programs", commands};
