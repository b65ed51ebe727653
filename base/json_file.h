/* Our own stored JSON. Each file is an object with a "version"; a newer one is refused. */
#pragma once
#include "base/json.h"

/* For a missing file, `err->system_code` is ENOENT. */
cJSON *json_file_read(const char *path, uint64_t newest_version, size_t max_bytes,
                      struct error *err);
/* Replaces the file atomically and durably, readable by its owner alone. */
int json_file_write(const char *path, const cJSON *document, struct error *err);
/* Appends one line to a JSON Lines file; see file_append. */
int json_file_append(const char *path, const cJSON *record, bool durable, struct error *err);
