#include "cli/input.h"

#include "base/file.h"
#include "base/text.h"

#include <unistd.h>

int read_text_operand(const char *path, size_t max_bytes, struct buf *out, struct error *err) {
    if (!text_equal(path, "-"))
        return file_read_text(path, max_bytes, out, err);
    AUTO_BUF raw = {0};
    if (fd_read_all(STDIN_FILENO, "standard input", max_bytes, &raw, err) < 0)
        return -1;
    return text_decode(buf_bytes(&raw), out, err) < 0 ? error_prefix(err, "standard input") : 0;
}

void join_words(const struct strlist *words, struct buf *out) {
    for (size_t i = 0; i < words->count; i++)
        buf_printf(out, "%s%s", i ? " " : "", words->items[i]);
}
