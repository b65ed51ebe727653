#include "cli/install/commands.h"

static const struct command *const commands[] = {
    &command_install, &command_uninstall, &command_doctor, &command_rollover_instructions, NULL};

const struct command_group command_group_install = {"Set up", commands};
