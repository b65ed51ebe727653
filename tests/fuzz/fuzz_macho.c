/* The Mach-O reader. It has several magic numbers, which the seeds supply. */
#include "fuzz.h"
#include "fuzz_binary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_binary(bytes_of(""), data, size);
    return 0;
}
