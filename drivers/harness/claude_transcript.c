#include "drivers/harness/claude_transcript.h"

#include "base/strlist.h"
#include "base/text.h"
#include "drivers/harness/claude_tools.h"
#include "drivers/harness/transcript_parts.h"

static void emit(struct transcript_reader *reader, enum transcript_kind kind, const char *text) {
    transcript_emit(reader, (struct transcript_item){.kind = kind, .text = text});
}

/* The top level adds up every iteration of a request, so the last real one is the context. */
static uint64_t context_tokens(const cJSON *usage) {
    const cJSON *last = usage;
    const cJSON *iteration;
    cJSON_ArrayForEach (iteration, json_get(usage, "iterations")) {
        if (json_text_is(iteration, "type", "message"))
            last = iteration;
    }
    static const char *const parts[] = {"input_tokens", "cache_creation_input_tokens",
                                        "cache_read_input_tokens"};
    uint64_t input = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        input += MIN_OF(json_u64_or(last, parts[i], 0), UINT32_MAX);
    return input ? input + MIN_OF(json_u64_or(last, "output_tokens", 0), UINT32_MAX) : 0;
}

static void read_assistant(const cJSON *line, struct transcript_reader *reader) {
    const cJSON *message = json_get(line, "message");
    if (json_text_is(message, "model", "<synthetic>") || json_is_true(line, "isApiErrorMessage")) {
        if (json_text_is(line, "apiError", "prompt_too_long"))
            emit(reader, TRANSCRIPT_OVERFLOW, NULL);
        return;
    }
    const char *id = json_text(message, "id");
    uint64_t tokens = context_tokens(json_get(message, "usage"));
    if (tokens)
        transcript_emit(reader, (struct transcript_item){.kind = TRANSCRIPT_USAGE,
                                                         .at = json_text(line, "timestamp"),
                                                         .id = id,
                                                         .tokens = tokens});
    const cJSON *block;
    cJSON_ArrayForEach (block, json_get(message, "content")) {
        if (json_text_is(block, "type", "tool_use"))
            claude_read_tool_use(line, block, reader);
        else if (json_text_is(block, "type", "text") && *json_text_or(block, "text", ""))
            emit(reader, TRANSCRIPT_ANSWER, json_text(block, "text"));
    }
}

static cJSON *attachments_of(const cJSON *content) {
    cJSON *attachments = json_new_array();
    const cJSON *block;
    cJSON_ArrayForEach (block, content) {
        if (!json_text_is(block, "source.type", "base64"))
            continue;
        cJSON *attachment = json_add_object(attachments, NULL);
        json_add_text(attachment, "media_type", json_text(block, "source.media_type"));
        json_add_text(attachment, "base64", json_text(block, "source.data"));
    }
    return attachments;
}

/* `source` is a line or its queued_command. A -p prompt has no origin. */
static bool is_from_person(const cJSON *source) {
    static const char *const people[] = {"human", "composer", "bridge", "sdk", NULL};
    const char *origin = json_text(source, "origin.kind");
    if (origin)
        return names_include(people, origin);
    return !json_is_true(source, "isMeta") && !json_text_is(source, "promptSource", "system") &&
           !json_text_is(source, "rowSource", "harness") &&
           text_equal(json_text_or(source, "commandMode", "prompt"), "prompt");
}

static void read_prompt(const cJSON *line, const cJSON *source, const cJSON *content,
                        struct transcript_reader *reader) {
    AUTO_BUF text = {0};
    transcript_add_content(&text, content);
    if (json_text_is(source, "origin.kind", "task-notification"))
        claude_read_job_notice(buf_text(&text), reader);
    if (!is_from_person(source)) {
        emit(reader, TRANSCRIPT_PROMPT, buf_text(&text));
        return;
    }
    AUTO_JSON *attachments = attachments_of(content);
    transcript_emit(reader, (struct transcript_item){.kind = TRANSCRIPT_USER,
                                                     .at = json_text(line, "timestamp"),
                                                     .text = buf_text(&text),
                                                     .data = attachments});
}

static void emit_slash_command(const cJSON *line, const char *typed,
                               struct transcript_reader *reader) {
    transcript_emit(reader, (struct transcript_item){.kind = TRANSCRIPT_USER,
                                                     .at = json_text(line, "timestamp"),
                                                     .label = TRANSCRIPT_BY_COMMAND,
                                                     .text = typed});
}

/* A custom command always makes a prompt. A built-in one does if its output starts a turn. */
static void read_slash_command(const cJSON *line, const char *text,
                               struct transcript_reader *reader) {
    AUTO_FREE char *name = transcript_between(text, "<command-name>", "</command-name>");
    AUTO_FREE char *words = transcript_between(text, "<command-args>", "</command-args>");
    if (!name)
        return;
    AUTO_FREE char *typed = words && *words ? xasprintf("%s %s", name, words) : xstrdup(name);
    if (!text_starts_with(text, "<command-message>")) {
        transcript_remember(reader, "latest", "built_in", json_new_text(typed));
    } else if (is_from_person(line)) {
        emit_slash_command(line, typed, reader);
        transcript_remember(reader, "latest", "custom", json_new_text(json_text(line, "uuid")));
    }
}

static void read_expansion(const cJSON *line, const char *text, struct transcript_reader *reader) {
    AUTO_JSON *command = transcript_take_back(reader, "latest", "custom");
    if (!json_text_is(line, "parentUuid", json_as_text(command) ? json_as_text(command) : ""))
        return;
    AUTO_JSON *attachments = json_new_array();
    json_add_text(json_add_object(attachments, NULL), "text", text);
    transcript_emit(reader,
                    (struct transcript_item){.kind = TRANSCRIPT_ATTACHED, .data = attachments});
}

/* Lines that the CLI writes for `/` and `!`. Returns false for any other. */
static bool read_local_line(const cJSON *line, const char *text, struct transcript_reader *reader) {
    if (text_starts_with(text, "<command-message>") || text_starts_with(text, "<command-name>")) {
        read_slash_command(line, text, reader);
    } else if (text_starts_with(text, "<local-command-")) {
        AUTO_JSON *typed = transcript_take_back(reader, "latest", "built_in");
        if (json_as_text(typed) && json_text_is(line, "turnOrigin", "human"))
            emit_slash_command(line, json_as_text(typed), reader);
    } else if (text_starts_with(text, "<bash-input>")) {
        AUTO_FREE char *command = transcript_between(text, "<bash-input>", "</bash-input>");
        if (command)
            transcript_emit(reader, (struct transcript_item){.kind = TRANSCRIPT_COMMAND,
                                                             .label = TRANSCRIPT_BY_SHELL,
                                                             .text = command,
                                                             .cwd = json_text(line, "cwd")});
    } else if (text_starts_with(text, "[Request interrupted by user")) {
        emit(reader, TRANSCRIPT_INTERRUPTED, NULL);
    } else {
        return text_starts_with(text, "<bash-stdout>") || text_starts_with(text, "<bash-stderr>");
    }
    return true;
}

static void read_user(const cJSON *line, struct transcript_reader *reader) {
    const cJSON *content = json_at(line, "message.content");
    bool has_result = false;
    const cJSON *block;
    cJSON_ArrayForEach (block, content) {
        if (json_text_is(block, "type", "tool_result")) {
            has_result = true;
            claude_read_tool_result(line, block, reader);
        }
    }
    if (has_result || json_is_true(line, "isCompactSummary"))
        return;
    AUTO_BUF text = {0};
    transcript_add_content(&text, content);
    if (json_is_true(line, "isMeta"))
        read_expansion(line, buf_text(&text), reader);
    else if (json_text(line, "interruptedMessageId"))
        emit(reader, TRANSCRIPT_INTERRUPTED, NULL);
    else if (json_text(line, "promptSource") || !read_local_line(line, buf_text(&text), reader))
        read_prompt(line, line, content, reader);
}

static void read_attachment(const cJSON *line, struct transcript_reader *reader) {
    const cJSON *attachment = json_get(line, "attachment");
    /* A message that joins a running turn never becomes a user line. */
    if (json_text_is(attachment, "type", "queued_command"))
        read_prompt(line, attachment, json_get(attachment, "prompt"), reader);
    else if (json_text_is(attachment, "type", "file") && json_text(attachment, "filename"))
        emit(reader, TRANSCRIPT_FILE_READ, json_text(attachment, "filename"));
}

static void read_queue(const cJSON *line, struct transcript_reader *reader) {
    if (json_text_is(line, "operation", "enqueue"))
        emit(reader, TRANSCRIPT_QUEUED, json_text_or(line, "content", ""));
    else
        emit(reader, TRANSCRIPT_UNQUEUED, NULL);
}

static void read_line(const cJSON *line, struct transcript_reader *reader) {
    if (json_is_true(line, "isSidechain"))
        return;
    const char *type = json_text(line, "type");
    if (text_equal(type, "assistant"))
        read_assistant(line, reader);
    else if (text_equal(type, "user"))
        read_user(line, reader);
    else if (text_equal(type, "attachment"))
        read_attachment(line, reader);
    else if (text_equal(type, "queue-operation"))
        read_queue(line, reader);
    else if (text_equal(type, "system") && json_text_is(line, "subtype", "compact_boundary"))
        emit(reader, TRANSCRIPT_COMPACTED, NULL);
    else if (text_equal(type, "system") && json_text_is(line, "subtype", "turn_duration"))
        emit(reader, TRANSCRIPT_TURN_ENDED, NULL);
}

static const char *const size_marks[] = {"\"input_tokens\"", "\"compact_boundary\"", NULL};

const struct transcript_format claude_transcript = {.read_line = read_line,
                                                    .size_marks = size_marks};
