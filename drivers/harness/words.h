/* Splits another program's command line into options and operands, by that program's grammar. */
#pragma once
#include "base/strlist.h"

/* Each list holds options as they are spelled ("-m", "--model") and ends with NULL. An option in
 * none of them is a switch. */
struct grammar {
    const char *const *one_value;
    const char *const *optional_value;
    const char *const *many_values;
    const char *const *switches;     /* the long ones that often stand before a prompt */
    const char *headless_subcommand; /* which has options of its own; may be NULL */
};

bool grammar_takes_value(const struct grammar *grammar, const char *option);

struct word {
    char *option;          /* NULL for an operand */
    struct strlist values; /* an operand is its one value */
    bool attached;         /* given as --option=value or -ovalue */
    bool after_dashes;
};

struct words {
    struct word *items;
    size_t count;
    size_t capacity;
};

struct words words_split(const struct grammar *grammar, const struct strlist *argv);
void words_release(struct words *words);
#define AUTO_WORDS AUTO(words_release) struct words

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The last use of any of `options`, or NULL. */
const struct word *words_find(const struct words *words, const char *const *options);
/* Its first value, or NULL. */
const char *words_value(const struct words *words, const char *const *options);
/* The nth operand, or NULL. */
const struct word *words_operand(const struct words *words, size_t index);
void words_drop(struct words *words, const char *const *options);
/* Appends the options, and no operand. */
void words_add_options(const struct words *words, struct strlist *argv);
