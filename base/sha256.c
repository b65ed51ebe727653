/* OpenSSL 3 deprecates these calls, but its EVP interface adds 2 ms to every start. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include "base/sha256.h"

#include "base/file.h"

#include <errno.h>
#include <unistd.h>

void sha256_begin(struct sha256_stream *stream) {
    SHA256_Init(&stream->state);
}

void sha256_add(struct sha256_stream *stream, struct bytes data) {
    SHA256_Update(&stream->state, data.data, data.len);
}

struct sha256 sha256_end(struct sha256_stream *stream) {
    static const char digits[] = "0123456789abcdef";
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256_Final(digest, &stream->state);
    struct sha256 hash = {0};
    for (size_t i = 0; i < sizeof digest; i++) {
        hash.hex[2 * i] = digits[digest[i] >> 4];
        hash.hex[2 * i + 1] = digits[digest[i] & 15];
    }
    return hash;
}

struct sha256 sha256_of(struct bytes data) {
    struct sha256_stream stream;
    sha256_begin(&stream);
    sha256_add(&stream, data);
    return sha256_end(&stream);
}

static int hash_fd(int fd, const char *path, uint64_t len, struct sha256 *out, struct error *err) {
    struct sha256_stream stream;
    sha256_begin(&stream);
    while (len > 0) {
        uint8_t chunk[65536];
        ssize_t got = read(fd, chunk, MIN_OF(len, sizeof chunk));
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return error_errno(err, "cannot read '%s'", path);
        if (got == 0)
            return error_set(err, ERROR_INPUT, "'%s' is shorter than it was", path);
        sha256_add(&stream, bytes_from(chunk, (size_t)got));
        len -= (uint64_t)got;
    }
    *out = sha256_end(&stream);
    return 0;
}

int sha256_of_prefix(const char *path, uint64_t len, struct sha256 *out, struct error *err) {
    uint64_t size;
    AUTO_FD fd = file_open_regular(path, &size, err);
    return fd < 0 ? -1 : hash_fd(fd, path, len, out, err);
}

int sha256_of_file(const char *path, struct sha256 *out, struct error *err) {
    uint64_t size = 0;
    AUTO_FD fd = file_open_regular(path, &size, err);
    return fd < 0 ? -1 : hash_fd(fd, path, size, out, err);
}
