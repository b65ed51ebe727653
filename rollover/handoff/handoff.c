#include "rollover/handoff/handoff.h"

#include "base/text.h"
#include "templates/rollover.h"

#include <strings.h>

static const char *const titles[HANDOFF_SECTION_COUNT] = {
    [HANDOFF_GOAL] = "Goal",           [HANDOFF_DECISIONS] = "Decisions",
    [HANDOFF_PROGRESS] = "Progress",   [HANDOFF_IDENTIFIERS] = "Identifiers",
    [HANDOFF_CHECKS] = "Checks",       [HANDOFF_WAITING_ON] = "Waiting on",
    [HANDOFF_NEXT_STEP] = "Next step", [HANDOFF_CLAIMS] = "Claims",
};

struct outline {
    struct bytes bodies[HANDOFF_SECTION_COUNT];
    bool found[HANDOFF_SECTION_COUNT];
};

static bool is_one_of(uint8_t c, const char *set) {
    return c && strchr(set, c);
}

static struct bytes strip(struct bytes text, const char *marks) {
    while (text.len > 0 && is_one_of(text.data[0], marks))
        text = bytes_after(text, 1);
    while (text.len > 0 && is_one_of(text.data[text.len - 1], marks))
        text.len--;
    return text;
}

static bool is_word(struct bytes text, const char *word) {
    return text.len == strlen(word) && strncasecmp((const char *)text.data, word, text.len) == 0;
}

static size_t run_length(struct bytes line, uint8_t mark) {
    size_t len = 0;
    while (len < line.len && line.data[len] == mark)
        len++;
    return len;
}

/* The section that `line` is the heading of, or HANDOFF_SECTION_COUNT. */
static size_t section_of(struct bytes line) {
    size_t section = run_length(line, '#') ? 0 : HANDOFF_SECTION_COUNT;
    while (section < HANDOFF_SECTION_COUNT && !is_word(strip(line, "# \t*_:"), titles[section]))
        section++;
    return section;
}

/* `*fence` is the opening of the code block that we are in; empty outside one. */
static void follow_fences(struct bytes line, struct bytes *fence) {
    uint8_t mark = line.len ? line.data[0] : 0;
    size_t len = is_one_of(mark, "`~") ? run_length(line, mark) : 0;
    if (len < 3 || memchr(line.data + len, '`', line.len - len))
        return;
    if (fence->len == 0)
        *fence = bytes_from(line.data, len);
    else if (fence->data[0] == mark && len >= fence->len && len == line.len)
        fence->len = 0;
}

/* A section runs to the next heading that we know and have not met, so subheadings stay in it. */
static struct outline outline_of(struct bytes text, bool honours_fences) {
    struct outline outline = {0};
    struct bytes fence = bytes_of(""), preamble = text, *body = &preamble;
    for (struct bytes line; bytes_next_line(&text, &line);) {
        struct bytes trimmed = bytes_trim(line);
        if (honours_fences)
            follow_fences(trimmed, &fence);
        size_t section = fence.len ? HANDOFF_SECTION_COUNT : section_of(trimmed);
        if (section == HANDOFF_SECTION_COUNT || outline.found[section])
            continue;
        body->len = (size_t)(line.data - body->data);
        outline.found[section] = true;
        body = &outline.bodies[section];
        *body = text;
    }
    for (size_t i = 0; i < HANDOFF_SECTION_COUNT; i++)
        outline.bodies[i] = outline.found[i] ? bytes_trim(outline.bodies[i]) : bytes_of("");
    return outline;
}

static void list_missing(const struct outline *outline, struct buf *out) {
    for (size_t i = 0; i < HANDOFF_CLAIMS; i++)
        if (!outline->found[i])
            buf_printf(out, "%s## %s", out->len ? ", " : "", titles[i]);
}

static bool says_nothing(struct bytes body, struct bytes form_body) {
    struct bytes bare = strip(body, " \t\n-*_.`()<>[]");
    return bare.len == 0 || is_word(bare, "TODO") || is_word(bare, "TBD") ||
           bytes_equal(body, form_body);
}

static enum next_step next_step_of(struct bytes body) {
    struct bytes line = body;
    bytes_next_line(&body, &line);
    const uint8_t *colon = memchr(line.data, ':', line.len);
    if (colon)
        line.len = (size_t)(colon - line.data);
    line = strip(line, " \t-*_`.!\"'");
    return is_word(line, "done") ? NEXT_DONE : is_word(line, "wait") ? NEXT_WAIT : NEXT_GO_ON;
}

int handoff_parse(struct bytes saved, struct handoff *handoff, struct error *err) {
    handoff_release(handoff);
    if (text_decode(saved, &handoff->text, err) < 0)
        return -1;
    if (handoff->text.len > HANDOFF_MAX_BYTES)
        return error_set(err, ERROR_INPUT, "it has %zu bytes, and the limit is %d (24 KiB)",
                         handoff->text.len, HANDOFF_MAX_BYTES);
    struct outline outline = outline_of(buf_bytes(&handoff->text), true);
    /* A reply often has the whole hand-off in one code block. */
    if (!outline.found[HANDOFF_GOAL] && !outline.found[HANDOFF_NEXT_STEP])
        outline = outline_of(buf_bytes(&handoff->text), false);
    AUTO_BUF missing = {0};
    list_missing(&outline, &missing);
    if (missing.len > 0)
        return error_set(err, ERROR_INPUT, "it lacks the heading %s", buf_text(&missing));
    struct outline form = outline_of(bytes_of(template_rollover_form_md), true);
    static const enum handoff_section needed[] = {HANDOFF_GOAL, HANDOFF_NEXT_STEP};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (says_nothing(outline.bodies[needed[i]], form.bodies[needed[i]]))
            return error_set(err, ERROR_INPUT, "## %s is not filled in", titles[needed[i]]);
    memcpy(handoff->sections, outline.bodies, sizeof handoff->sections);
    handoff->next_step = next_step_of(outline.bodies[HANDOFF_NEXT_STEP]);
    return 0;
}

void handoff_release(struct handoff *handoff) {
    buf_release(&handoff->text);
    *handoff = (struct handoff){0};
}
