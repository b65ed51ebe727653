/* Which harnesses a set-up command is about. */
#pragma once
#include "cli/command.h"
#include "hooks/install/installer.h"

#define OPTION_HARNESSES(fallback)                                                                 \
    {                                                                                              \
        "harness", OPTION_TEXT, "NAMES",                                                           \
            "claude, codex, gemini or opencode, with commas; else " fallback                       \
    }

struct choice {
    const struct installer **items;
    size_t count, capacity;
};

void choice_release(struct choice *choice);
#define AUTO_CHOICE AUTO(choice_release) struct choice

/* Those that --harness names, or else those that pass `by_default`. Fails if there are none. */
int choose_harnesses(const struct args *args, bool (*by_default)(const struct installer *),
                     struct choice *choice, struct error *err);
bool is_on_path(const struct installer *installer);
