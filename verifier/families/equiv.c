#include "verifier/claim_kind.h"

static const struct claim_kind *const kinds[] = {NULL};

const struct claim_family family_equiv = {.name = "equiv", .kinds = kinds};
