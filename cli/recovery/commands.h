#pragma once
#include "cli/command.h"

struct target;

extern const struct command command_functions, command_instructions, command_score;

/* The file that the first operand names, with --slice applied. */
struct target *recovery_open_operand(const struct args *args, struct error *err);
/* Says why the code cannot be recovered, and returns the exit status for that. */
int recovery_report_undecided(const struct args *args, const struct error *why);
