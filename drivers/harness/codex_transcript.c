#include "drivers/harness/codex_transcript.h"

#include "base/number.h"
#include "base/path.h"
#include "base/text.h"
#include "drivers/harness/codex_fork.h"
#include "drivers/harness/transcript_parts.h"

static void emit(struct transcript_reader *reader, enum transcript_kind kind, const char *text) {
    transcript_emit(reader, (struct transcript_item){.kind = kind, .text = text});
}

/* The path that a file: URL, or a plain path, names. The caller frees it. */
static char *path_of_url(const char *url) {
    if (!text_starts_with(url, "file://"))
        return url ? xstrdup(url) : NULL;
    AUTO_BUF path = {0};
    for (const char *at = url + strlen("file://"); *at; at++) {
        int high = *at == '%' ? number_hex_digit(at[1]) : -1;
        int low = high >= 0 ? number_hex_digit(at[2]) : -1;
        buf_add_char(&path, (char)(low >= 0 ? high * 16 + low : *at));
        at += low >= 0 ? 2 : 0;
    }
    return buf_take(&path);
}

static void add_attachment(cJSON *attachments, const cJSON *part, const char *cwd) {
    const char *path = json_text(part, "path");
    const char *url = json_text_or(part, "image_url", json_text(part, "url"));
    AUTO_FREE char *media_type = transcript_between(url, "data:", ";base64,");
    if (json_text_is(part, "type", "local_image") && path) {
        AUTO_FREE char *whole = path_join(cwd, path);
        json_add_text(json_add_object(attachments, NULL), "path", whole);
    } else if (media_type) {
        cJSON *attachment = json_add_object(attachments, NULL);
        json_add_text(attachment, "media_type", media_type);
        json_add_text(attachment, "base64", strchr(url, ',') + 1);
    }
}

static void read_user_message(const cJSON *line, const cJSON *item,
                              struct transcript_reader *reader) {
    AUTO_BUF text = {0};
    transcript_add_content(&text, json_get(item, "content"));
    AUTO_JSON *attachments = json_new_array();
    const cJSON *part;
    cJSON_ArrayForEach (part, json_get(item, "content"))
        add_attachment(attachments, part, json_text_or(reader->memory, "latest.cwd", "."));
    transcript_emit(reader, (struct transcript_item){.kind = TRANSCRIPT_USER,
                                                     .at = json_text(line, "timestamp"),
                                                     .id = json_text(item, "id"),
                                                     .text = buf_text(&text),
                                                     .data = attachments});
    /* The dialog that approves a plan sends these words for the user. */
    AUTO_JSON *plan = transcript_take_back(reader, "latest", "plan");
    if (json_as_text(plan) && text_equal(buf_text(&text), "Implement the plan."))
        transcript_emit(reader, (struct transcript_item){.kind = TRANSCRIPT_PLAN,
                                                         .output = json_as_text(plan)});
}

/* The script of `SHELL -c SCRIPT`, or else the words, quoted. */
static void add_command(struct buf *out, const cJSON *words) {
    const char *flag = json_as_text(cJSON_GetArrayItem(words, 1));
    const char *script = json_as_text(cJSON_GetArrayItem(words, 2));
    const char *program = json_as_text(cJSON_GetArrayItem(words, 0));
    if (cJSON_GetArraySize(words) == 3 && script && program && text_ends_with(program, "sh") &&
        (text_equal(flag, "-c") || text_equal(flag, "-lc"))) {
        buf_add(out, script);
        return;
    }
    const cJSON *word;
    cJSON_ArrayForEach (word, words) {
        buf_add(out, out->len ? " " : "");
        text_shell_quote(out, json_as_text(word) ? json_as_text(word) : "");
    }
}

static bool end_job(struct transcript_reader *reader, const char *id) {
    AUTO_JSON *job = transcript_take_back(reader, "jobs", id);
    if (job)
        transcript_emit(reader,
                        (struct transcript_item){.kind = TRANSCRIPT_JOB_ENDED, .id = job->string});
    return job != NULL;
}

static void read_command(const cJSON *item, struct transcript_reader *reader) {
    AUTO_BUF command = {0};
    add_command(&command, json_get(item, "command"));
    if (json_text_is(item, "status", "declined")) {
        transcript_remember(reader, "latest", "declined", json_new_text(buf_text(&command)));
        return;
    }
    const char *process = json_text(item, "process_id");
    bool was_job = end_job(reader, process);
    transcript_remember(reader, "ended", was_job ? process : NULL, cJSON_CreateTrue());
    bool is_users = json_text_is(item, "source", "user_shell");
    AUTO_FREE char *cwd = path_of_url(json_text(item, "cwd"));
    uint64_t status = json_u64_or(item, "exit_code", UINT64_MAX); /* a killed one has -1 */
    transcript_emit(reader, (struct transcript_item){.kind = TRANSCRIPT_COMMAND,
                                                     .id = json_text(item, "id"),
                                                     .text = buf_text(&command),
                                                     .label = is_users ? TRANSCRIPT_BY_SHELL : NULL,
                                                     .output = json_text(item, "aggregated_output"),
                                                     .cwd = cwd,
                                                     .background = was_job,
                                                     .has_status = status <= 255,
                                                     .status = status <= 255 ? (int)status : 0});
    const cJSON *step;
    cJSON_ArrayForEach (step, json_get(item, "parsed_cmd")) {
        if (!json_text_is(step, "type", "read") || !json_text(step, "path") || status != 0)
            continue;
        AUTO_FREE char *path = path_join(cwd ? cwd : ".", json_text(step, "path"));
        emit(reader, TRANSCRIPT_FILE_READ, path);
    }
}

static void read_file_change(const cJSON *item, struct transcript_reader *reader) {
    const cJSON *change;
    cJSON_ArrayForEach (change, json_get(item, "changes")) {
        if (!change->string)
            continue;
        if (json_text_is(item, "status", "declined"))
            transcript_remember(reader, "latest", "declined", json_new_text(change->string));
        else if (json_text_is(item, "status", "completed"))
            emit(reader, TRANSCRIPT_FILE_EDITED, change->string);
    }
}

static void read_item(const cJSON *line, const cJSON *item, struct transcript_reader *reader) {
    const char *type = json_text(item, "type");
    AUTO_BUF text = {0};
    if (text_equal(type, "UserMessage")) {
        read_user_message(line, item, reader);
    } else if (text_equal(type, "AgentMessage")) {
        transcript_add_content(&text, json_get(item, "content"));
        if (text.len)
            emit(reader, TRANSCRIPT_ANSWER, buf_text(&text));
    } else if (text_equal(type, "CommandExecution")) {
        read_command(item, reader);
    } else if (text_equal(type, "FileChange")) {
        read_file_change(item, reader);
    } else if (text_equal(type, "Plan") && json_text(item, "text")) {
        transcript_remember(reader, "latest", "plan", json_new_text(json_text(item, "text")));
        emit(reader, TRANSCRIPT_ANSWER, json_text(item, "text"));
    } else if (text_equal(type, "McpToolCall")) {
        transcript_add_content(&text, json_at(item, "result.content"));
        transcript_emit(reader, (struct transcript_item){.kind = TRANSCRIPT_TOOL_OUTPUT,
                                                         .label = json_text_or(item, "tool", "mcp"),
                                                         .output = buf_text(&text)});
    }
}

/* A hook or a policy can decline too, but only the user's refusal also ends the turn. */
static void read_abort(struct transcript_reader *reader) {
    AUTO_JSON *declined = transcript_take_back(reader, "latest", "declined");
    if (json_as_text(declined))
        transcript_emit(reader, (struct transcript_item){.kind = TRANSCRIPT_USER,
                                                         .label = TRANSCRIPT_BY_REFUSAL,
                                                         .question = json_as_text(declined),
                                                         .text = ""});
    emit(reader, TRANSCRIPT_INTERRUPTED, NULL);
    emit(reader, TRANSCRIPT_TURN_ENDED, NULL);
}

/* The total of one request. It includes the cached tokens; the sums beside it are cumulative. */
static void emit_usage(const cJSON *line, const cJSON *usage, const cJSON *limits,
                       struct transcript_reader *reader) {
    struct transcript_item item = {.kind = TRANSCRIPT_USAGE,
                                   .at = json_text(line, "timestamp"),
                                   .id = json_text(line, "payload.response_id"),
                                   .tokens = json_u64_or(usage, "total_tokens", 0),
                                   .window = json_u64_or(limits, "model_context_window", 0)};
    if (item.tokens || item.window)
        transcript_emit(reader, item);
}

static void read_settings(const cJSON *settings, struct transcript_reader *reader) {
    if (!cJSON_IsObject(settings))
        return;
    transcript_remember(reader, "latest", "cwd", json_new_text(json_text(settings, "cwd")));
    /* Each of these is given whole, so one that is absent has been taken back. */
    static const char *const whole[] = {"model",
                                        "cwd",
                                        "approval_policy",
                                        "approvals_reviewer",
                                        "active_permission_profile",
                                        "permission_profile"};
    AUTO_JSON *kept = json_new_object();
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        json_add(kept, whole[i], json_copy(json_get(settings, whole[i])));
    json_add_text(kept, "mode", json_text(settings, "collaboration_mode.mode"));
    json_add_text(kept, "effort",
                  json_text_or(settings, "effort", json_text(settings, "reasoning_effort")));
    /* Only a turn's context names the sandbox. It is noted with the permissions that it stood for.
     */
    if (json_get(settings, "sandbox_policy")) {
        json_add(kept, "sandbox_policy", json_copy(json_get(settings, "sandbox_policy")));
        json_add(kept, "sandbox_profile", json_copy(json_get(settings, "permission_profile")));
    }
    transcript_emit(reader, (struct transcript_item){.kind = TRANSCRIPT_SETTINGS, .data = kept});
}

static void read_event(const cJSON *line, const cJSON *event, struct transcript_reader *reader) {
    const char *type = json_text(event, "type");
    if (text_equal(type, "item_completed")) {
        read_item(line, json_get(event, "item"), reader);
    } else if (text_equal(type, "token_count")) {
        emit_usage(line, json_at(event, "info.last_token_usage"), json_get(event, "info"), reader);
    } else if (text_equal(type, "task_started")) {
        emit(reader, TRANSCRIPT_TURN_STARTED, NULL);
        emit_usage(line, NULL, event, reader);
    } else if (text_equal(type, "task_complete")) {
        if (json_text_is(event, "error.codex_error_info", "context_window_exceeded"))
            emit(reader, TRANSCRIPT_OVERFLOW, NULL);
        emit(reader, TRANSCRIPT_TURN_ENDED, NULL);
    } else if (text_equal(type, "turn_aborted")) {
        read_abort(reader);
    } else if (text_equal(type, "thread_settings_applied")) {
        read_settings(json_get(event, "thread_settings"), reader);
    }
}

/* "running 57558 88768 | exited; poll to collect 123": the only record of commands left running.
 * It does not name them, so a new one is named by the call just before. */
static void read_running_commands(const char *list, struct transcript_reader *reader) {
    AUTO_JSON *running = json_new_object();
    const char *at = text_starts_with(list, "running ") ? list + strlen("running ") : "";
    for (size_t len; (len = strspn(at, "0123456789")) > 0; at += len + strspn(at + len, " ")) {
        AUTO_FREE char *id = xstrndup(at, len);
        json_set(running, id, cJSON_CreateTrue());
        if (json_get(json_get(reader->memory, "jobs"), id) ||
            json_get(json_get(reader->memory, "ended"), id))
            continue;
        transcript_remember(reader, "jobs", id, cJSON_CreateTrue());
        const char *call = json_text_or(reader->memory, "latest.call", "");
        transcript_emit(reader, (struct transcript_item){
                                    .kind = TRANSCRIPT_JOB_STARTED, .id = id, .text = call});
    }
    AUTO_JSON *known = json_copy(json_get(reader->memory, "jobs"));
    const cJSON *job;
    cJSON_ArrayForEach (job, known) {
        if (job->string && !json_get(running, job->string))
            end_job(reader, job->string);
    }
}

/* Current models call tools from a JavaScript cell; its first `cmd` string is the best name. */
static void remember_call(const char *source, struct transcript_reader *reader) {
    enum { NAME_MAX_BYTES = 500 };
    const char *key = strstr(source, "cmd\":") ? strstr(source, "cmd\":") : strstr(source, "cmd:");
    struct bytes rest = bytes_of(key ? strchr(key, ':') + 1 : "");
    AUTO_JSON *value = json_parse_next(&rest, JSON_REPAIR_TEXT, NULL);
    struct bytes name = bytes_of(json_as_text(value) ? json_as_text(value) : source);
    name.len = utf8_prefix_len(name, NAME_MAX_BYTES);
    transcript_remember(reader, "latest", "call", json_new_bytes(name));
}

static void read_response_item(const cJSON *item, struct transcript_reader *reader) {
    const char *source = json_text_or(item, "arguments", json_text(item, "input"));
    if (source && json_text_is(item, "name", "update_plan")) {
        AUTO_JSON *arguments = json_parse_foreign(bytes_of(source));
        transcript_emit_todos(reader, json_get(arguments, "plan"), "step");
    } else if (source) {
        remember_call(source, reader);
    } else if (json_text_is(item, "role", "developer")) {
        const char *text = json_text(cJSON_GetArrayItem(json_get(item, "content"), 0), "text");
        if (!text_starts_with(text, "<command_sessions>"))
            return;
        read_running_commands(text + strlen("<command_sessions>"), reader);
    }
}

static void read_dialog(const cJSON *line, const cJSON *record, struct transcript_reader *reader) {
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(record, "questions")) {
        transcript_emit(reader,
                        (struct transcript_item){.kind = TRANSCRIPT_USER,
                                                 .at = json_text(line, "timestamp"),
                                                 .label = TRANSCRIPT_BY_ANSWER,
                                                 .question = json_text(entry, "question"),
                                                 .text = json_text_or(entry, "answer", "")});
    }
}

static void read_line(const cJSON *line, struct transcript_reader *reader) {
    const char *type = json_text(line, "type");
    const cJSON *payload = json_get(line, "payload");
    if (text_equal(type, "token_usage_record")) {
        cJSON_Delete(transcript_take_back(reader, "latest", "declined"));
        emit_usage(line, json_get(payload, "usage"), NULL, reader);
    } else if (text_equal(type, "event_msg")) {
        read_event(line, payload, reader);
    } else if (text_equal(type, "response_item")) {
        read_response_item(payload, reader);
    } else if (text_equal(type, "turn_context")) {
        read_settings(payload, reader);
    } else if (text_equal(type, "session_meta")) {
        codex_read_fork_base(json_get(payload, "history_base"), reader);
    } else if (text_equal(type, "compacted")) {
        emit(reader, TRANSCRIPT_COMPACTED, NULL);
    } else if (json_text_is(payload, "type", "verified_answer")) {
        read_dialog(line, payload, reader);
    }
}

static const char *const size_marks[] = {"\"total_tokens\"", "\"compacted\"", NULL};

const struct transcript_format codex_transcript = {.read_line = read_line,
                                                   .size_marks = size_marks};
