#include "cli/output.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

const char *output_colour(FILE *stream, enum colour colour) {
    static const char *const sequences[] = {
        [COLOUR_PLAIN] = "\033[0m",   [COLOUR_GREEN] = "\033[32m", [COLOUR_RED] = "\033[31m",
        [COLOUR_YELLOW] = "\033[33m", [COLOUR_DIM] = "\033[2m",    [COLOUR_BOLD] = "\033[1m",
    };
    const char *no_colour = getenv("NO_COLOR");
    if ((no_colour && *no_colour) || text_equal(getenv("TERM"), "dumb") || !isatty(fileno(stream)))
        return "";
    return sequences[colour];
}

static void print_json(const cJSON *result, void (*print)(struct buf *, const cJSON *)) {
    AUTO_BUF text = {0};
    print(&text, result);
    buf_add_char(&text, '\n');
    fwrite(text.data, 1, text.len, stdout);
}

void output_json(const cJSON *result) {
    print_json(result, json_print_pretty);
}

void output_json_line(const cJSON *result) {
    print_json(result, json_print);
}

int output_file(const char *path, struct bytes content, mode_t mode, struct error *err) {
    AUTO_FD fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    if (fd < 0 || fd_write_all(fd, content) < 0)
        return error_errno(err, "cannot write '%s'", path);
    return 0;
}

void output_text(const char *text) {
    AUTO_BUF safe = {0};
    text_escape_block(&safe, bytes_of(text));
    fputs(buf_text(&safe), stdout);
}

PRINTF_LIKE(3, 0)
static void print_line(FILE *stream, const char *prefix, const char *format, va_list args) {
    AUTO_BUF raw = {0};
    buf_vprintf(&raw, format, args);
    AUTO_BUF safe = {0};
    text_escape_line(&safe, buf_bytes(&raw));
    fprintf(stream, "%s%s\n", prefix, buf_text(&safe));
}

void output_line(const char *format, ...) {
    va_list args;
    va_start(args, format);
    print_line(stdout, "", format, args);
    va_end(args);
}

void output_notice(const char *format, ...) {
    va_list args;
    va_start(args, format);
    print_line(stderr, "reverify: ", format, args);
    va_end(args);
}
