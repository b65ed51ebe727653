/* Files as people save them. */
#include "base/text.h"

#include <errno.h>
#include <iconv.h>

/* Takes off the BOM. Without one, UTF-16 shows by the zero half of its first character. */
static const char *take_encoding(struct bytes *text) {
    static const char *const marks[][2] = {
        {"\xef\xbb\xbf", "UTF-8"}, {"\xff\xfe", "UTF-16LE"}, {"\xfe\xff", "UTF-16BE"}};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (bytes_start_with(*text, marks[i][0])) {
            *text = bytes_after(*text, strlen(marks[i][0]));
            return marks[i][1];
        }
    }
    if (text->len < 2 || text->len % 2 != 0 || !text->data[0] == !text->data[1])
        return "UTF-8";
    return text->data[0] ? "UTF-16LE" : "UTF-16BE";
}

/* What cannot be converted ends the text with a NUL, for the caller's check to find. */
static int convert(struct bytes saved, const char *encoding, struct buf *out, struct error *err) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return error_set(err, ERROR_INPUT, "iconv cannot read %s here; save the file as UTF-8",
                         encoding);
    char *in = (char *)saved.data;
    for (bool more = true; more;) {
        char chunk[16384], *end = chunk;
        size_t room = sizeof chunk;
        more = iconv(converter, &in, &saved.len, &end, &room) == (size_t)-1 && errno == E2BIG;
        buf_append(out, chunk, sizeof chunk - room);
    }
    iconv_close(converter);
    if (saved.len > 0)
        buf_add_char(out, '\0');
    return 0;
}

static int add_lines(struct bytes text, const char *encoding, struct buf *out, struct error *err) {
    for (size_t number = 1; text.len > 0; number++) {
        const uint8_t *end = memchr(text.data, '\n', text.len);
        struct bytes line = {text.data, end ? (size_t)(end - text.data) : text.len};
        text = bytes_after(text, line.len + 1);
        if (memchr(line.data, '\0', line.len) || !utf8_is_valid(line))
            return error_set(err, ERROR_INPUT, "line %zu is not %.6s text; save the file as UTF-8",
                             number, encoding);
        line.len -= end && line.len > 0 && end[-1] == '\r';
        buf_add_bytes(out, line);
        if (end)
            buf_add_char(out, '\n');
    }
    return 0;
}

int text_decode(struct bytes saved, struct buf *out, struct error *err) {
    const char *encoding = take_encoding(&saved);
    if (text_equal(encoding, "UTF-8"))
        return add_lines(saved, encoding, out, err);
    AUTO_BUF converted = {0};
    if (convert(saved, encoding, &converted, err) < 0)
        return -1;
    return add_lines(buf_bytes(&converted), encoding, out, err);
}
