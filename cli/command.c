/* The command table. Each group lists its commands in groups/. */
#include "cli/command.h"
#include "base/text.h"

extern const struct command_group command_group_rollover;
extern const struct command_group command_group_install;
extern const struct command_group command_group_history;
extern const struct command_group command_group_handoff;
extern const struct command_group command_group_orchestrate;
extern const struct command_group command_group_verify;
extern const struct command_group command_group_equiv;
extern const struct command_group command_group_recovery;
extern const struct command_group command_group_toolkit;
extern const struct command_group command_group_mcp;
extern const struct command_group command_group_manual;

const struct command_group *const command_groups[] = {
    &command_group_rollover, &command_group_install,     &command_group_history,
    &command_group_handoff,  &command_group_orchestrate, &command_group_verify,
    &command_group_equiv,    &command_group_recovery,    &command_group_toolkit,
    &command_group_mcp,      &command_group_manual,      NULL,
};

const struct command *command_find(const char *name) {
    for (const struct command_group *const *group = command_groups; *group; group++)
        for (const struct command *const *command = (*group)->commands; *command; command++)
            if (text_equal((*command)->name, name))
                return *command;
    return NULL;
}

const struct command *command_at(size_t index) {
    for (const struct command_group *const *group = command_groups; *group; group++)
        for (const struct command *const *command = (*group)->commands; *command; command++)
            if (!(*command)->hidden && index-- == 0)
                return *command;
    return NULL;
}
