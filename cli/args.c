/* Options are matched whole: an abbreviation that works today could not be kept working later. */
#include "base/number.h"
#include "base/text.h"
#include "cli/command.h"

#include <inttypes.h>

static size_t option_count(const struct command *command) {
    size_t count = 0;
    while (command->options && command->options[count].name)
        count++;
    return count;
}

static const struct option_spec *option_find(const struct command *command, const char *name) {
    for (const struct option_spec *option = command->options; option && option->name; option++)
        if (text_equal(option->name, name))
            return option;
    return NULL;
}

static int unknown_option(const struct command *command, const char *word, struct error *err) {
    AUTO_FREE char *typed = xstrndup(word, strcspn(word, "="));
    struct suggestion near = {.word = typed + strspn(typed, "-")};
    for (size_t i = 0; i < option_count(command); i++)
        suggestion_offer(&near, command->options[i].name);
    if (near.best)
        return error_set(err, ERROR_USAGE, "unknown option '%s' (did you mean '--%s'?)", typed,
                         near.best);
    return error_set(err, ERROR_USAGE, "unknown option '%s'", typed);
}

static bool is_choice(const char *choices, const char *value) {
    AUTO_FREE char *all = xasprintf("|%s|", choices);
    AUTO_FREE char *one = xasprintf("|%s|", value);
    return !strchr(value, '|') && strstr(all, one);
}

static bool parse_whole(const struct option_spec *option, const char *value, uint64_t *out) {
    return option->type == OPTION_SECONDS ? number_parse_seconds(value, out)
                                          : number_parse_count(value, out);
}

static int check_whole(const struct option_spec *option, const char *value, struct error *err) {
    uint64_t number;
    if (!parse_whole(option, value, &number))
        return error_set(err, ERROR_USAGE, "--%s takes %s, not '%s'", option->name,
                         option->type == OPTION_SECONDS
                             ? "a time such as 90s, 30m or 2h"
                             : "a whole number below 2^64, such as 40 or 200k",
                         value);
    if (number < option->min)
        return error_set(err, ERROR_USAGE, "--%s must be at least %" PRIu64, option->name,
                         option->min);
    if (option->max && number > option->max)
        return error_set(err, ERROR_USAGE, "--%s must be at most %" PRIu64, option->name,
                         option->max);
    return 0;
}

static int check_value(const struct option_spec *option, const char *value, struct error *err) {
    double real;
    if (option->type == OPTION_NUMBER || option->type == OPTION_SECONDS)
        return check_whole(option, value, err);
    if (option->type == OPTION_REAL && !number_parse_real(value, &real))
        return error_set(err, ERROR_USAGE, "--%s takes a number, not '%s'", option->name, value);
    if (option->type == OPTION_CHOICE && !is_choice(option->value, value))
        return error_set(err, ERROR_USAGE, "--%s takes %s, not '%s'", option->name, option->value,
                         value);
    return 0;
}

/* Returns how many words the option used. */
static int take_option(struct args *args, char *const *words, struct error *err) {
    const struct command *command = args->command;
    if (words[0][1] != '-')
        return unknown_option(command, words[0], err);
    const char *equals = strchr(words[0], '=');
    AUTO_FREE char *name = xstrndup(words[0] + 2, strcspn(words[0] + 2, "="));
    const struct option_spec *option = option_find(command, name);
    if (!option)
        return unknown_option(command, words[0], err);
    bool is_flag = option->type == OPTION_FLAG;
    if (is_flag && equals)
        return error_set(err, ERROR_USAGE, "--%s takes no value", name);
    const char *value = is_flag ? "" : equals ? equals + 1 : words[1];
    if (!value)
        return error_set(err, ERROR_USAGE, "--%s needs %s", name, option->value);
    if (check_value(option, value, err) < 0)
        return -1;
    strlist_add(&args->values[option - command->options], value);
    return is_flag || equals ? 1 : 2;
}

static int check_complete(const struct args *args, struct error *err) {
    const struct command *command = args->command;
    if (args->operands.count < command->min_operands)
        return error_set(err, ERROR_USAGE, "'%s' needs %s", command->name, command->operands);
    if (args->operands.count > command->max_operands)
        return error_set(err, ERROR_USAGE, "unexpected argument '%s'",
                         args_operand(args, command->max_operands));
    for (size_t i = 0; i < option_count(command); i++) {
        const struct option_spec *option = &command->options[i];
        if (option->required && args->values[i].count == 0)
            return error_set(err, ERROR_USAGE, "'%s' needs --%s %s", command->name, option->name,
                             option->value);
    }
    return 0;
}

int args_parse(const struct command *command, char *const *words, struct args *args,
               struct error *err) {
    *args = (struct args){.command = command, .operands_before_dashes = SIZE_MAX};
    args->values = xcalloc(option_count(command), sizeof *args->values);
    for (bool options_ended = false; *words;) {
        const char *word = *words;
        int used = 1;
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            strlist_add(&args->operands, word);
            options_ended |= command->operands_end_options;
        } else if (text_equal(word, "--")) {
            options_ended = true;
            args->operands_before_dashes = args->operands.count;
        } else if (text_equal(word, "--help") || text_equal(word, "-h")) {
            args->wants_help = true;
            return 0;
        } else {
            used = take_option(args, words, err);
        }
        if (used < 0)
            return -1;
        words += used;
    }
    return check_complete(args, err);
}

void args_release(struct args *args) {
    for (size_t i = 0; args->values && i < option_count(args->command); i++)
        strlist_release(&args->values[i]);
    free(args->values);
    strlist_release(&args->operands);
}

static const struct option_spec *declared(const struct args *args, const char *name) {
    const struct option_spec *option = option_find(args->command, name);
    if (!option)
        abort();
    return option;
}

const struct strlist *args_all(const struct args *args, const char *name) {
    return &args->values[declared(args, name) - args->command->options];
}

bool args_given(const struct args *args, const char *name) {
    return args_all(args, name)->count > 0;
}

const char *args_text(const struct args *args, const char *name) {
    const struct strlist *given = args_all(args, name);
    return given->count ? given->items[given->count - 1] : declared(args, name)->fallback;
}

uint64_t args_number(const struct args *args, const char *name) {
    const char *text = args_text(args, name);
    uint64_t number;
    return text && parse_whole(declared(args, name), text, &number) ? number : 0;
}

double args_real(const struct args *args, const char *name) {
    const char *text = args_text(args, name);
    double real;
    return text && number_parse_real(text, &real) ? real : 0;
}

const char *args_operand(const struct args *args, size_t index) {
    return index < args->operands.count ? args->operands.items[index] : NULL;
}
