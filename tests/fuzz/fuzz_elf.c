/* The ELF reader. */
#include "fuzz.h"
#include "fuzz_binary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_binary(bytes_of("\177ELF"), data, size);
    return 0;
}
