/* POST requests through libcurl's multi interface, on a libuv loop. TLS is verified (SSL_CERT_FILE
 * names other roots), the proxy variables are honoured, and no redirect is followed. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

#include <uv.h>

struct http;
struct http_transfer;

enum http_outcome {
    HTTP_COMPLETE,
    HTTP_BROKEN,      /* cut or timed out after connecting */
    HTTP_UNREACHABLE, /* no connection */
    HTTP_UNUSABLE,    /* a bad URL or certificate: trying again will not help */
};

struct http_response {
    enum http_outcome outcome;
    const char *problem; /* unless complete */
    long status;         /* 0 if none came */
    uint64_t retry_after_ms;
    const char *location; /* of a redirect, or NULL */
};

/* All of it is copied. Neither callback is called from within http_post. */
struct http_request {
    const char *url;
    const char *const *headers; /* ends with NULL */
    struct bytes body;
    uint64_t timeout_ms, idle_timeout_ms;
    bool (*on_data)(void *data, long status, struct bytes chunk); /* false breaks the transfer */
    void (*on_done)(void *data, const struct http_response *response);
    void *data;
};

struct http *http_open(uv_loop_t *loop, struct error *err);
void http_close(struct http *http); /* once no transfer is left; accepts NULL */

/* The transfer is valid until `on_done`. */
struct http_transfer *http_post(struct http *http, const struct http_request *request);
/* Calls `on_done` now, with HTTP_BROKEN. */
void http_abort(struct http_transfer *transfer);
