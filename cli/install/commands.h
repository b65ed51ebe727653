#pragma once
#include "cli/command.h"

extern const struct command command_install;
extern const struct command command_uninstall;
extern const struct command command_doctor;
extern const struct command command_rollover_instructions;
