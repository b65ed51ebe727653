#include "verifier/folder/source_text.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

/* The BOM of UTF-16 or UTF-32. */
static bool has_wide_mark(struct bytes saved) {
    uint32_t start = 0;
    return bytes_start_with(saved, "\xff\xfe") || bytes_start_with(saved, "\xfe\xff") ||
           (bytes_le32(saved, 0, &start) && start == 0xfffe0000);
}

static bool needs_decoding(struct bytes saved) {
    return bytes_start_with(saved, "\xef\xbb\xbf") || has_wide_mark(saved) ||
           memchr(saved.data, '\r', saved.len) ||
           memchr(saved.data, '\0', MIN_OF(saved.len, (size_t)2));
}

static void drop_carriage_returns(struct buf *text) {
    size_t kept = 0;
    for (size_t i = 0; i < text->len; i++)
        if (text->data[i] != '\r' || text->data[i + 1] != '\n')
            text->data[kept++] = text->data[i];
    buf_truncate(text, kept);
}

int source_text_read(struct folder *folder, const char *name, bool as_saved, struct buf *out,
                     struct error *err) {
    buf_truncate(out, 0);
    if (folder_time_left_ms(folder) == 0)
        return error_set(err, ERROR_INPUT, "the search ran out of time; name a path");
    AUTO_FREE char *path = path_join(folder_path(folder), name);
    if (file_read_untrusted(path, SOURCE_MAX_BYTES, out, err) < 0)
        return -1;
    if (as_saved || !needs_decoding(buf_bytes(out)))
        return 0;
    AUTO_BUF decoded = {0};
    if (text_decode(buf_bytes(out), &decoded, NULL) < 0) {
        drop_carriage_returns(out);
        return 0;
    }
    buf_truncate(out, 0);
    buf_add_bytes(out, buf_bytes(&decoded));
    return 0;
}

static bool is_ascii(struct bytes text) {
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] & 0x80)
            return false;
    return true;
}

int source_text_check_encoding(const char *name, struct bytes text, struct bytes wanted,
                               struct error *err) {
    /* An 8-bit encoding such as Latin-1 agrees with UTF-8 on ASCII. With a NUL it is no text. */
    if (has_wide_mark(text) ||
        (!is_ascii(wanted) && !memchr(text.data, '\0', text.len) && !utf8_is_valid(text)))
        return error_set(err, ERROR_INPUT,
                         "'%s' is not UTF-8, so it may hold that text in other bytes", name);
    return 0;
}

bool source_find(struct bytes text, struct bytes needle, size_t *at) {
    struct bytes rest = bytes_after(text, *at);
    const uint8_t *found = memmem(rest.data, rest.len, needle.data, needle.len);
    if (found)
        *at = (size_t)(found - text.data);
    return found != NULL;
}

uint64_t source_line_number(struct bytes text, size_t at) {
    uint64_t number = 1;
    for (size_t i = 0; i < at; i++)
        number += text.data[i] == '\n';
    return number;
}

struct bytes source_line_around(struct bytes text, size_t at) {
    while (at > 0 && text.data[at - 1] != '\n')
        at--;
    struct bytes rest = bytes_after(text, at), line = rest;
    bytes_next_line(&rest, &line);
    return line;
}

uint64_t source_line_count(struct bytes text) {
    return text.len ? source_line_number(text, text.len - 1) : 0;
}

bool source_lines(struct bytes text, uint64_t from, uint64_t to, struct bytes *out) {
    const uint8_t *start = text.data;
    struct bytes line;
    for (uint64_t number = 1; bytes_next_line(&text, &line); number++) {
        if (number == from)
            start = line.data;
        if (number == to) {
            *out = bytes_from(start, (size_t)(line.data - start) + line.len);
            return true;
        }
    }
    return false;
}
