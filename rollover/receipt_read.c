#include "rollover/receipt_read.h"

#include "base/json_file.h"

#define RECEIPT_MAX_BYTES (1024 * MIB) /* it holds two whole messages */

cJSON *receipt_read(const struct chain *chain, uint64_t number, struct error *err) {
    AUTO_FREE char *path = receipt_path(chain, number);
    return json_file_read(path, RECEIPT_VERSION, RECEIPT_MAX_BYTES, err);
}
