/* Claims about bytes: parsing, judging, the report and its replay. The input is the claims, or a
 * saved report, and, after a NUL, the target. Kinds that need an engine or a folder have fuzz
 * targets of their own. */
#include "fuzz.h"

#include "verifier/replay.h"
#include "verifier/target.h"

static bool is_binary_kind(const struct claim_kind *kind) {
    for (const struct claim_kind *const *own = family_binary.kinds; *own; own++)
        if (*own == kind)
            return true;
    return false;
}

static bool needs_other_kinds(const cJSON *claims) {
    for (const cJSON *claim = claims->child; claim; claim = claim->next) {
        const struct claim_kind *kind = claim_kind_find(json_text_or(claim, "kind", ""));
        if (kind && !is_binary_kind(kind))
            return true;
    }
    return false;
}

static void check_replay(struct target *target, const struct report *report) {
    AUTO_JSON *json = report_json(report);
    AUTO_BUF text = {0};
    json_print(&text, json);
    AUTO_JSON *saved = json_parse(buf_bytes(&text), NULL);
    struct verify_options options = {0};
    AUTO_JSON *claims = replay_claims(saved, &options, NULL);
    if (!claims)
        abort();
    AUTO(report_release) struct report *again = verify_claims(target, claims, &options, NULL);
    AUTO_JSON *differences = json_new_array();
    AUTO_JSON *notes = json_new_array();
    if (replay_compare(saved, again, differences, notes) != REPLAY_SAME)
        abort();
}

static void replay_saved(struct bytes text, struct target *target) {
    AUTO_JSON *saved = json_parse(text, NULL);
    struct verify_options options = {0};
    AUTO_JSON *claims = saved ? replay_claims(saved, &options, NULL) : NULL;
    if (!claims || needs_other_kinds(claims) || options.cross_check)
        return;
    AUTO(report_release) struct report *now = verify_claims(target, claims, &options, NULL);
    AUTO_JSON *differences = json_new_array();
    AUTO_JSON *notes = json_new_array();
    if (now)
        require((replay_compare(saved, now, differences, notes) == REPLAY_SAME) ==
                !differences->child);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = bytes_from(data, size);
    size_t text_len = strnlen((const char *)input.data, size);
    AUTO_JSON *claims = json_new_array();
    struct error err;
    if (claims_parse(bytes_from(data, text_len), claims, &err) < 0 || !claims->child ||
        needs_other_kinds(claims))
        return 0;
    struct bytes content = text_len < size
                               ? bytes_after(input, text_len + 1)
                               : bytes_of("\x55\x48\x89\xe5\x48\x8b\x45\xf8\xe8text\xc3");
    AUTO(target_release) struct target *target = target_from_bytes(content, "input");
    replay_saved(bytes_from(data, text_len), target);
    AUTO(report_release) struct report *report =
        verify_claims(target, claims, &(struct verify_options){0}, &err);
    for (size_t i = 0; i < report->count; i++) {
        const struct result *result = &report->results[i];
        bool verified = result->verdict == VERDICT_VERIFIED;
        if (!(result->weight >= 0 && result->weight <= verified) ||
            (result->tier != TIER_NONE) != verified || strchr(result->statement, '\n') ||
            strchr(result->detail, '\033'))
            abort();
    }
    check_replay(target, report);
    return 0;
}
