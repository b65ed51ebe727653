/* The file only grows. A record is changed by repeating its id. A history that is replaced, as by a
 * compression, is written out again under new ids, up to a $patch that removes the old ones.
 * Neither such copies nor the summary are marked, and they must not pass for new words of the
 * user's. */
#include "drivers/harness/gemini_transcript.h"

#include "base/strlist.h"
#include "base/text.h"
#include "drivers/harness/transcript_parts.h"

enum {
    WINDOW = 1048576,
    GEMMA_WINDOW = 256000,
    ROOM_FOR_A_REQUEST = 16000, /* with less, Gemini CLI may decline to send, and records nothing */
};

static const char answer_to_summary[] = "Got it. Thanks for the additional context";

/* What Gemini CLI itself says in the user's role. */
static const char *const own_words[] = {
    "<session_context>",
    "<hook_context>",
    "<state_snapshot>",
    "[System: ",
    "System: Potential loop detected",
    "### [System Note:",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "I ran the following shell command:",
    "Background execution update:",
    "User has manually exited Plan Mode.",
};

uint64_t gemini_window(const char *model) {
    return text_starts_with(model, "gemma-4") ? GEMMA_WINDOW : WINDOW;
}

static bool state_is(const struct transcript_reader *reader, const char *flag) {
    return json_get(json_get(reader->memory, "state"), flag) != NULL;
}

static void set_state(struct transcript_reader *reader, const char *flag, bool on) {
    if (on)
        transcript_remember(reader, "state", flag, cJSON_CreateTrue());
    else
        cJSON_Delete(transcript_take_back(reader, "state", flag));
}

static bool is_own_words(const char *text) {
    for (size_t i = 0; i < COUNT_OF(own_words); i++)
        if (text_starts_with(text, own_words[i]))
            return true;
    return text_equal(text, "Please continue.");
}

static cJSON *attachments_of(const cJSON *content) {
    cJSON *attachments = json_new_array();
    const cJSON *part;
    cJSON_ArrayForEach (part, content) {
        if (!json_text(part, "inlineData.data"))
            continue;
        cJSON *attachment = json_add_object(attachments, NULL);
        json_add_text(attachment, "media_type", json_text(part, "inlineData.mimeType"));
        json_add_text(attachment, "base64", json_text(part, "inlineData.data"));
    }
    return attachments;
}

static void add_typed_text(struct buf *out, const cJSON *record) {
    const cJSON *content = json_get(record, "content");
    const char *first = cJSON_IsArray(content) ? json_text(content->child, "text") : NULL;
    /* displayContent is what was typed, but on a message of ours it is left over from an earlier
     * one. */
    if (json_get(record, "displayContent") && !text_starts_with(first, "[reverify ") &&
        !is_own_words(first)) {
        transcript_add_content(out, json_get(record, "displayContent"));
        return;
    }
    buf_add_bytes(out, bytes_of(json_as_text(content)));
    const cJSON *part;
    cJSON_ArrayForEach (part, content) {
        const char *text = json_text(part, "text");
        AUTO_FREE char *hint = text_starts_with(text, "User steering update:")
                                   ? transcript_between(text, "<user_input>\n", "\n</user_input>")
                                   : NULL;
        if (text && !is_own_words(text))
            buf_printf(out, "%s%s", out->len > 0 ? "\n" : "", hint ? hint : text);
    }
}

static void emit_user(const cJSON *record, struct transcript_reader *reader) {
    AUTO_BUF text = {0};
    add_typed_text(&text, record);
    if (text.len == 0)
        return;
    AUTO_JSON *attachments = attachments_of(json_get(record, "content"));
    transcript_emit(reader, (struct transcript_item){TRANSCRIPT_USER, .id = json_text(record, "id"),
                                                     .at = json_text(record, "timestamp"),
                                                     .text = buf_text(&text), .data = attachments});
}

/* The first message after the file is reopened, or its preamble repeated, is held in doubt. It was
 * the start of a copy if an answer follows that no model gave. */
static void settle_doubt(struct transcript_reader *reader, bool was_copy) {
    AUTO_JSON *record = transcript_take_back(reader, "state", "in_doubt");
    if (record && !was_copy)
        emit_user(record, reader);
    set_state(reader, "reopened", false);
}

static void read_user(const cJSON *record, struct transcript_reader *reader) {
    const char *first = json_text(cJSON_GetArrayItem(json_get(record, "content"), 0), "text");
    if (text_starts_with(first, "<session_context>")) {
        if (state_is(reader, "begun"))
            set_state(reader, "reopened", true);
        set_state(reader, "begun", true);
        return;
    }
    if (state_is(reader, "copying"))
        return;
    if (state_is(reader, "in_doubt"))
        settle_doubt(reader, false);
    if (state_is(reader, "reopened"))
        transcript_remember(reader, "state", "in_doubt", json_copy(record));
    else
        emit_user(record, reader);
}

/* The status stands in lines after the output, the last of which names the process group. */
static void read_status(const char *output, struct transcript_item *item) {
    static const char group_line[] = "\nProcess Group PGID: ", exit_line[] = "Exit Code: ";
    const char *end = NULL;
    for (const char *at = output; at && (at = strstr(at, group_line)); at++)
        end = at;
    if (!end)
        return;
    const char *line;
    do {
        const char *before = memrchr(output, '\n', (size_t)(end - output));
        line = before ? before + 1 : output;
        end = before;
    } while (end && text_starts_with(line, "Background PIDs: "));
    item->has_status = !text_starts_with(line, "Signal: ") && !text_starts_with(line, "Error: ");
    if (text_starts_with(line, exit_line))
        item->status = (int)strtol(line + strlen(exit_line), NULL, 10);
}

static void read_command(const cJSON *call, const char *output, struct transcript_reader *reader) {
    struct transcript_item item = {TRANSCRIPT_COMMAND,
                                   .id = json_text(call, "id"),
                                   .text = json_text_or(call, "args.command", ""),
                                   .output = output,
                                   .cwd = json_text(call, "args.dir_path"),
                                   .background = json_is_true(call, "args.is_background")};
    read_status(output, &item);
    transcript_emit(reader, item);
}

static void read_answers(const cJSON *call, const char *output, struct transcript_reader *reader) {
    AUTO_JSON *result = json_parse_foreign(bytes_of(output));
    const cJSON *answer;
    cJSON_ArrayForEach (answer, json_get(result, "answers")) {
        int index = answer->string ? (int)strtol(answer->string, NULL, 10) : -1;
        const cJSON *question = cJSON_GetArrayItem(json_at(call, "args.questions"), index);
        if (json_as_text(answer))
            transcript_emit(reader,
                            (struct transcript_item){TRANSCRIPT_USER, .text = json_as_text(answer),
                                                     .label = TRANSCRIPT_BY_ANSWER,
                                                     .question = json_text(question, "question")});
    }
}

static void read_plan_verdict(const char *output, struct transcript_reader *reader) {
    AUTO_FREE char *plan = transcript_between(output, "plan is stored at: ", "\n");
    AUTO_FREE char *feedback =
        transcript_between(output, "User feedback: ", "\n\nThe plan is stored");
    if (plan && text_starts_with(output, "Plan approved."))
        transcript_emit(reader, (struct transcript_item){TRANSCRIPT_PLAN, .text = plan});
    else if (text_starts_with(output, "Plan rejected."))
        transcript_emit(reader,
                        (struct transcript_item){TRANSCRIPT_USER, .text = feedback ? feedback : "",
                                                 .label = TRANSCRIPT_BY_REFUSAL, .question = plan});
}

static void read_call(const cJSON *call, const cJSON *response, struct transcript_reader *reader) {
    const char *name = json_text_or(call, "name", "tool"), *output = json_text(response, "output");
    const char *path = json_text(call, "args.file_path");
    if (!output)
        return; /* it failed, or was never run */
    if (text_equal(name, "run_shell_command"))
        read_command(call, output, reader);
    else if (text_equal(name, "ask_user"))
        read_answers(call, output, reader);
    else if (text_equal(name, "exit_plan_mode"))
        read_plan_verdict(output, reader);
    else if (text_equal(name, "write_todos"))
        transcript_emit_todos(reader, json_at(call, "args.todos"), "description");
    else if (path && text_equal(name, "read_file"))
        transcript_emit(reader, (struct transcript_item){TRANSCRIPT_FILE_READ, .text = path});
    else if (path && (text_equal(name, "write_file") || text_equal(name, "replace")))
        transcript_emit(reader, (struct transcript_item){TRANSCRIPT_FILE_EDITED, .text = path});
    else
        transcript_emit(reader, (struct transcript_item){TRANSCRIPT_TOOL_OUTPUT, .label = name,
                                                         .output = output});
}

/* Whether `id` is new in the named table, to which it is added. */
static bool is_first_sight(struct transcript_reader *reader, const char *table, const char *id) {
    if (id && json_get(json_get(reader->memory, table), id))
        return false;
    transcript_remember(reader, table, id, cJSON_CreateTrue());
    return true;
}

static void read_usage(const cJSON *record, struct transcript_reader *reader) {
    uint64_t tokens = json_u64_or(record, "tokens.input", 0);
    uint64_t window = gemini_window(json_text(record, "model"));
    if (tokens == 0)
        return;
    transcript_emit(reader,
                    (struct transcript_item){TRANSCRIPT_USAGE, .id = json_text(record, "id"),
                                             .tokens = tokens, .window = window});
    if (tokens >= window - ROOM_FOR_A_REQUEST)
        transcript_emit(reader, (struct transcript_item){TRANSCRIPT_OVERFLOW});
}

static void read_made_up_answer(const cJSON *record, struct transcript_reader *reader) {
    AUTO_BUF text = {0};
    transcript_add_content(&text, json_get(record, "content"));
    if (!state_is(reader, "copying") && text_starts_with(buf_text(&text), answer_to_summary))
        transcript_emit(reader, (struct transcript_item){TRANSCRIPT_COMPACTED});
    if (state_is(reader, "in_doubt")) {
        settle_doubt(reader, true);
        set_state(reader, "copying", true);
    }
}

static void read_response(const cJSON *record, struct transcript_reader *reader) {
    if (!json_text(record, "model")) {
        read_made_up_answer(record, reader);
        return;
    }
    settle_doubt(reader, false);
    set_state(reader, "copying", false);
    read_usage(record, reader);
    AUTO_BUF text = {0};
    transcript_add_content(&text, json_get(record, "content"));
    if (text.len > 0 && is_first_sight(reader, "answers", json_text(record, "id")))
        transcript_emit(reader,
                        (struct transcript_item){TRANSCRIPT_ANSWER, .text = buf_text(&text)});
    const cJSON *call;
    cJSON_ArrayForEach (call, json_get(record, "toolCalls")) {
        const cJSON *result = cJSON_GetArrayItem(json_get(call, "result"), 0);
        if (result && is_first_sight(reader, "calls", json_text(call, "id")))
            read_call(call, json_at(result, "functionResponse.response"), reader);
    }
}

static void read_line(const cJSON *line, struct transcript_reader *reader) {
    if (json_text_is(line, "type", "user")) {
        read_user(line, reader);
    } else if (json_text_is(line, "type", "gemini")) {
        read_response(line, reader);
    } else if (json_at(line, "$set.sessionId")) {
        settle_doubt(reader, false);
        set_state(reader, "reopened", true);
    } else if (json_get(line, "$patch") || json_get(line, "$rewindTo") ||
               json_at(line, "$set.messages")) {
        settle_doubt(reader, false);
        set_state(reader, "copying", false);
    } else if (json_text_is(line, "content", "Request cancelled.")) {
        settle_doubt(reader, false);
        transcript_emit(reader, (struct transcript_item){TRANSCRIPT_INTERRUPTED});
    }
}

static const char *const size_marks[] = {"\"tokens\":{", answer_to_summary, NULL};

const struct transcript_format gemini_transcript = {read_line, size_marks};
