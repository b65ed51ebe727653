/* Runs the C compiler in the sandbox. */
#pragma once
#include "verifier/equiv/subject.h"

/* Compiles `unit` with `flags`, which end with NULL. The result lives in the bench's arena. The
 * last few are remembered, since a batch of claims tends to share its reference. A source that does
 * not compile is an ERROR_INPUT with the compiler's first complaint. */
int c_build(struct bench *bench, struct bytes unit, const char *const *flags, struct bytes *out,
            struct error *err);
