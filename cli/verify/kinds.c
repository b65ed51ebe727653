/* reverify kinds */
#include "base/text.h"
#include "cli/output.h"
#include "cli/verify/commands.h"

static int refuse(const char *name, struct error *err) {
    struct suggestion suggestion = {.word = name};
    const struct claim_kind *kind;
    for (size_t i = 0; (kind = claim_kind_at(i)); i++)
        suggestion_offer(&suggestion, kind->name);
    if (suggestion.best)
        return error_set(err, ERROR_USAGE, "unknown kind '%s'; did you mean '%s'?", name,
                         suggestion.best);
    return error_set(err, ERROR_USAGE, "unknown kind '%s'; 'reverify kinds' lists them", name);
}

static int run(const struct args *args, struct error *err) {
    const char *name = args_operand(args, 0);
    const struct claim_kind *kind = name ? claim_kind_find(name) : NULL;
    if (name && !kind)
        return refuse(name, err);
    if (args_given(args, "json")) {
        AUTO_JSON *schema = kind ? claim_kind_schema(kind) : claim_kinds_schema(KINDS_ALL);
        output_json(schema);
        return EXIT_PASSED;
    }
    AUTO_BUF text = {0};
    if (kind)
        claim_kind_help(kind, &text);
    else
        claim_kinds_summary(KINDS_ALL, &text);
    output_text(buf_text(&text));
    return EXIT_PASSED;
}

const struct command command_kinds = {
    .name = "kinds",
    .operands = "[KIND]",
    .summary = "list the claim kinds, or explain one",
    .example = "reverify kinds bytes_at",
    .options = (const struct option_spec[]){{"json", OPTION_FLAG, NULL, "print JSON Schema"}, {0}},
    .max_operands = 1,
    .run = run,
};
