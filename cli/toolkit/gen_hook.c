/* reverify gen-hook */
#include "cli/toolkit/commands.h"

static void print_script(const cJSON *result) {
    output_text(json_text(result, "script"));
}

static int run(const struct args *args, struct error *err) {
    struct hook_request request = {
        .symbol = args_text(args, "symbol"),
        .module = args_text(args, "module"),
        .arguments = (unsigned)args_number(args, "args-count"),
        .backtrace = args_given(args, "backtrace"),
        .replacement = args_text(args, "replace-ret"),
    };
    AUTO_JSON *result = toolkit_gen_hook(&request, err);
    const char *path = args_text(args, "output");
    if (!result || !path)
        return toolkit_print(args, json_take(&result), print_script);

    if (output_file(path, bytes_of(json_text(result, "script")), 0666, err) < 0)
        return -1;
    output_notice("wrote %s", path);
    return args_given(args, "json") ? toolkit_print(args, json_take(&result), NULL) : EXIT_PASSED;
}

const struct command command_gen_hook = {
    .name = "gen-hook",
    .summary = "write a Frida script that logs the calls of a function",
    .example = "reverify gen-hook --symbol open --module libc.so.6 --args-count 2 --backtrace",
    .options =
        (const struct option_spec[]){
            {"symbol", OPTION_TEXT, "NAME",
             "an export, or an address such as 0x1234 (from the module's base, if one is named)",
             .required = true},
            {"module", OPTION_TEXT, "NAME", "the module that has it"},
            {"args-count", OPTION_NUMBER, "N", "how many arguments to log", "4",
             .max = TOOLKIT_MAX_HOOK_ARGUMENTS},
            {"backtrace", OPTION_FLAG, NULL, "log who called"},
            {"replace-ret", OPTION_TEXT, "INTEGER", "make the function return this"},
            {"output", OPTION_TEXT, "FILE", "write the script here"},
            OPTION_JSON,
            {0}},
    .run = run,
};
