#include "cli/help.h"

#include "base/text.h"

enum { NAME_COLUMN = 24 };

static void add_row(struct buf *out, const char *name, const char *text) {
    if (strlen(name) < NAME_COLUMN - 1)
        buf_printf(out, "  %-*s%s", NAME_COLUMN, name, text);
    else
        buf_printf(out, "  %s\n  %*s%s", name, NAME_COLUMN, "", text);
}

static void list_commands(struct buf *out, const struct command_group *group, const char *prefix) {
    for (const struct command *const *command = group->commands; *command; command++) {
        if ((*command)->hidden || !text_starts_with((*command)->name, prefix))
            continue;
        add_row(out, (*command)->name, (*command)->summary);
        buf_add_char(out, '\n');
    }
}

void help_overview(struct buf *out) {
    buf_add(out, "usage: reverify COMMAND [ARGS...]\n\n"
                 "Keeps long agent work honest: fresh sessions open on your own words and on\n"
                 "facts that a program checked.\n");
    for (const struct command_group *const *group = command_groups; *group; group++) {
        buf_printf(out, "\n%s:\n", (*group)->title);
        list_commands(out, *group, "");
    }
    buf_add(out,
            "\nExit status: 0 passed, 1 error, 2 refuted, 3 undecided.\n"
            "'reverify COMMAND --help' gives options and an example; --version the version.\n");
}

static void list_options(struct buf *out, const struct option_spec *option) {
    buf_add(out, "\nOptions:\n");
    bool takes_time = false;
    for (; option && option->name; option++) {
        takes_time |= option->type == OPTION_SECONDS;
        AUTO_FREE char *name = xasprintf("--%s%s%s", option->name, option->value ? " " : "",
                                         option->value ? option->value : "");
        add_row(out, name, option->help);
        if (option->fallback)
            buf_printf(out, " (default: %s)", option->fallback);
        buf_add(out, option->required ? " (required)\n" : "\n");
    }
    add_row(out, "-h, --help", "show this help\n");
    if (takes_time)
        buf_add(out, "\nTIME is a number with s, m, h or d. With no unit, it is in seconds.\n");
}

void help_command(struct buf *out, const struct command *command) {
    buf_printf(out, "usage: reverify %s%s%s%s\n\n%s\n", command->name,
               command->options ? " [OPTIONS]" : "", command->operands ? " " : "",
               command->operands ? command->operands : "", command->summary);
    if (command->details)
        buf_printf(out, "\n%s%s", command->details,
                   text_ends_with(command->details, "\n") ? "" : "\n");
    list_options(out, command->options);
    if (command->more_help)
        command->more_help(out);
    AUTO_FREE char *prefix = xasprintf("%s ", command->name);
    AUTO_BUF subcommands = {0};
    for (const struct command_group *const *group = command_groups; *group; group++)
        list_commands(&subcommands, *group, prefix);
    if (subcommands.len > 0)
        buf_printf(out, "\nRelated commands:\n%s", buf_text(&subcommands));
    if (command->example)
        buf_printf(out, "\nExample:\n  %s\n", command->example);
}

const char *help_suggest_command(const char *typed) {
    /* Names that share their first word must be told apart by the second alone. */
    const char *space = strchr(typed, ' ');
    size_t shared = space ? (size_t)(space - typed) + 1 : 0;
    struct suggestion near = {.word = typed + shared};
    for (size_t i = 0; command_at(i); i++)
        if (strncmp(command_at(i)->name, typed, shared) == 0)
            suggestion_offer(&near, command_at(i)->name + shared);
    return near.best ? near.best - shared : NULL;
}
