#include "hooks/install/instructions.h"
#include "cli/install/commands.h"
#include "cli/output.h"

static int run(const struct args *args, struct error *err) {
    const char *path = args_text(args, "write");
    if (!path) {
        AUTO_BUF block = {0};
        instructions_block(&block, "\n");
        output_text(buf_text(&block));
        return EXIT_PASSED;
    }
    AUTO_PLAN plan = {0};
    if (instructions_stage(&plan, path, err) < 0 || plan_check(&plan, err) < 0 ||
        plan_apply(&plan, err) < 0)
        return -1;
    output_line("%s: %s", path, plan_first_change(&plan) ? "written" : "up to date");
    return EXIT_PASSED;
}

const struct command command_rollover_instructions = {
    .name = "rollover instructions",
    .summary = "print the protocol and the habits of a lean context, for the model",
    .details =
        "Rollover works without them. With --write, only the lines between our two markers are\n"
        "ever replaced.",
    .example = "reverify rollover instructions --write AGENTS.md",
    .options =
        (const struct option_spec[]){
            {"write", OPTION_TEXT, "FILE", "add the block to FILE, or update it in place"},
            {0},
        },
    .run = run,
};
