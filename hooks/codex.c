/* Codex's hooks. */
#include "base/file.h"
#include "base/text.h"
#include "drivers/harness/codex_transcript.h"
#include "hooks/common.h"
#include "hooks/protocol.h"

#include <unistd.h>

static const struct event_name names[] = {
    {"SessionStart", SESSION_STARTED},
    {"UserPromptSubmit", SESSION_PROMPTED},
    {"PreToolUse", SESSION_BEFORE_TOOL},
    {"PostToolUse", SESSION_STEPPED},
    {"Stop", SESSION_TURN_ENDED},
    {"Interrupt", SESSION_INTERRUPTED},
    {0},
};

/* Only the transcript's first line says how Codex was started, near its beginning. */
static bool runs_headless(const char *transcript) {
    uint64_t size;
    AUTO_FD fd = transcript ? file_open_regular(transcript, &size, NULL) : -1;
    char head[2048];
    ssize_t len = fd < 0 ? 0 : read(fd, head, sizeof head);
    return len > 0 && bytes_contain(bytes_from(head, (size_t)len), "\"originator\":\"codex_exec\"");
}

static bool read_event(const cJSON *input, struct session_event *event) {
    if (!common_read(input, names, event))
        return false;
    event->headless = runs_headless(event->transcript);
    event->user_can_clear = true;
    if (event->kind == SESSION_STEPPED && json_text_is(input, "tool_name", "Bash"))
        common_add_command(event, json_text(input, "tool_input.command"),
                           json_text(input, "tool_response"));
    return true;
}

static void write_answer(const cJSON *input, const struct session_event *event,
                         const struct session_answer *answer, cJSON *output) {
    if (event->kind != SESSION_TURN_ENDED || answer->kind != ANSWER_TELL) {
        common_write(input, answer, output);
        return;
    }
    common_add_notice(answer, "systemMessage", output);
    json_add_text(output, "decision", "block");
    json_add_text(output, "reason", buf_text(&answer->text));
}

const struct hook_protocol hook_protocol_codex = {"codex", &codex_transcript, read_event,
                                                  write_answer};
