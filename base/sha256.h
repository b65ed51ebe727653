/* SHA-256, as lower-case hex. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

#include <openssl/sha.h>

struct sha256 {
    char hex[65];
};

struct sha256 sha256_of(struct bytes data);
/* Hashes the first `len` bytes of a regular file; fails if it has fewer. */
int sha256_of_prefix(const char *path, uint64_t len, struct sha256 *out, struct error *err);
int sha256_of_file(const char *path, struct sha256 *out, struct error *err);

struct sha256_stream {
    SHA256_CTX state;
};
void sha256_begin(struct sha256_stream *stream);
void sha256_add(struct sha256_stream *stream, struct bytes data);
struct sha256 sha256_end(struct sha256_stream *stream);
