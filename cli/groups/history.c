#include "cli/history/commands.h"

static const struct command *const commands[] = {
    &command_show,   &command_preview, &command_recall, &command_pin,
    &command_forget, &command_log,     &command_audit,  NULL};

const struct command_group command_group_history = {"Read and edit a chain's history", commands};
