/* The events that our OpenCode plugin relays, and the answers that it carries out. */
#include "base/strlist.h"
#include "base/text.h"
#include "drivers/harness/opencode_transcript.h"
#include "hooks/common.h"
#include "hooks/lean.h"
#include "hooks/protocol.h"
#include "rollover/chain/state.h"

enum { MOST_RESERVED_FOR_OUTPUT = 32000 };

static const struct event_name names[] = {
    {"SessionStart", SESSION_STARTED},   {"Prompt", SESSION_PROMPTED},
    {"BeforeTool", SESSION_BEFORE_TOOL}, {"Step", SESSION_STEPPED},
    {"Idle", SESSION_TURN_ENDED},        {0},
};

static bool has_argument(const cJSON *input, const char *argument) {
    const cJSON *word;
    cJSON_ArrayForEach (word, json_get(input, "argv"))
        if (text_equal(json_as_text(word), argument))
            return true;
    return false;
}

static void read_mode(const cJSON *input, struct session_event *event) {
    /* The full terminal runs plugins in a worker thread. */
    bool in_terminal = !json_is_true(input, "main_thread");
    bool run = !in_terminal && has_argument(input, "run");
    event->headless = run && !has_argument(input, "-i") && !has_argument(input, "--interactive");
    event->replaces_at_turn_end =
        in_terminal || (!run && (has_argument(input, "serve") || has_argument(input, "web")));
    event->cannot_tell = event->headless && event->kind == SESSION_TURN_ENDED; /* it exits now */
}

/* What a request may hold. OpenCode compacts there, so the rest of the window is out of reach. */
static uint64_t read_window(const cJSON *limit) {
    uint64_t context = json_u64_or(limit, "context", 0), input = json_u64_or(limit, "input", 0);
    uint64_t output = json_u64_or(limit, "output", 0);
    if (output == 0 || output > MOST_RESERVED_FOR_OUTPUT)
        output = MOST_RESERVED_FOR_OUTPUT;
    if (input > 0)
        return input;
    return context > output ? context - output : context;
}

/* OpenCode is also idle after Esc, a refused permission or a provider's error. */
static bool was_cut_short(const cJSON *input) {
    if (json_is_true(input, "aborted") ||
        json_text_is(input, "last.error.name", "ContextOverflowError"))
        return false;
    return json_at(input, "last.error") || !json_text(input, "last.finish") ||
           json_text_is(input, "last.finish", "tool-calls");
}

static bool read_event(const cJSON *input, struct session_event *event) {
    if (!common_read(input, names, event))
        return false;
    if (event->kind == SESSION_TURN_ENDED && was_cut_short(input))
        event->kind = SESSION_INTERRUPTED;
    read_mode(input, event);
    event->predecessor = json_text(input, "predecessor");
    event->window = read_window(json_get(input, "limit"));
    event->tool_path = json_text(input, "args.filePath");
    event->tool_content = json_text(input, "args.content");
    event->can_end_turn = event->hides_compaction = true;
    return true;
}

static void write_answer(const cJSON *input, const struct session_event *event,
                         const struct session_answer *answer, cJSON *output) {
    static const char *const keys[] = {
        [ANSWER_TELL] = "tell", [ANSWER_REFUSE_TOOL] = "refuse", [ANSWER_OPEN] = "open"};
    common_add_notice(answer, "notice", output);
    if (answer->kind == ANSWER_END_TURN)
        json_add_bool(output, "abort", true);
    else if (answer->kind < COUNT_OF(keys) && keys[answer->kind])
        json_add_text(output, keys[answer->kind], buf_text(&answer->text));
    if (event->kind != SESSION_STARTED || !answer->guarded)
        return;
    AUTO_FREE char *name = xasprintf("transcripts/opencode/%s.jsonl", event->session);
    AUTO_FREE char *path = state_path(name);
    json_add_text(output, "transcript", path);
    if (has_argument(input, "run"))
        json_add_bool(output, "quoted", true);
}

static void shorten(const cJSON *input, cJSON *output) {
    AUTO_BUF shortened = {0};
    if (lean_shorten(json_text(input, "cwd"), json_text(input, "output"), &shortened))
        json_add_text(output, "output", buf_text(&shortened));
}

const struct hook_protocol hook_protocol_opencode = {"opencode", &opencode_transcript, read_event,
                                                     write_answer, shorten};
