/* A hash map from byte strings to numbers, which also serves as a set. Start from {0}. */
#pragma once
#include "base/buf.h"

struct map_entry;

struct map {
    struct map_entry *entries;
    size_t count, capacity;
    struct buf keys;
    uint64_t seed; /* random, so that no input can be made to collide */
};

void map_release(struct map *map);
#define AUTO_MAP AUTO(map_release) struct map

/* The value of `key`, which is copied and given 0 if it is new. Valid until the next map_slot. */
uint64_t *map_slot(struct map *map, struct bytes key);
/* NULL if there is no such key. */
const uint64_t *map_find(const struct map *map, struct bytes key);
