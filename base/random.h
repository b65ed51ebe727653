/* Unpredictable values, for names and seeds. */
#pragma once
#include <stdint.h>

uint64_t random_u64(void);
