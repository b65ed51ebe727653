#include "cli/orchestrate/commands.h"

static const struct command *const commands[] = {&command_orchestrate,   &command_reconstruct,
                                                 &command_ledger,        &command_ledger_export,
                                                 &command_ledger_import, NULL};

const struct command_group command_group_orchestrate = {"Analyse with a model", commands};
