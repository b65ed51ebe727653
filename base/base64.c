#include "base/base64.h"

bool base64_decode(const char *text, struct buf *out) {
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t bits = 0;
    unsigned count = 0;
    for (; *text && *text != '='; text++) {
        if (byte_is_space((uint8_t)*text))
            continue;
        const char *digit = strchr(alphabet, *text);
        if (!digit)
            return false;
        bits = (bits & 0xff) << 6 | (uint32_t)(digit - alphabet);
        count += 6;
        if (count >= 8) {
            count -= 8;
            buf_add_char(out, (char)(bits >> count & 0xff));
        }
    }
    return text[strspn(text, "= \r\n")] == '\0';
}
