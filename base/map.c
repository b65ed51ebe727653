#include "base/map.h"

#include "base/random.h"

struct map_entry {
    uint64_t hash; /* 0: unused */
    size_t key_at, key_len;
    uint64_t value;
};

void map_release(struct map *map) {
    free(map->entries);
    buf_release(&map->keys);
    *map = (struct map){0};
}

static uint64_t hash_of(const struct map *map, struct bytes key) {
    uint64_t hash = map->seed ^ key.len;
    for (; key.len; key = bytes_after(key, sizeof hash)) {
        uint64_t word = 0;
        memcpy(&word, key.data, MIN_OF(key.len, sizeof word));
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
        hash ^= hash >> 32;
    }
    return hash | UINT64_C(1) << 63;
}

static struct bytes key_of(const struct map *map, const struct map_entry *entry) {
    return bytes_from(buf_text(&map->keys) + entry->key_at, entry->key_len);
}

/* The entry that holds `key`, or the unused one where it belongs. */
static struct map_entry *probe(const struct map *map, struct bytes key, uint64_t hash) {
    for (size_t at = (size_t)hash;; at++) {
        struct map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->hash || (entry->hash == hash && bytes_equal(key_of(map, entry), key)))
            return entry;
    }
}

static void grow(struct map *map) {
    struct map_entry *old = map->entries;
    size_t old_capacity = map->capacity;
    if (!old_capacity)
        map->seed = random_u64();
    map->capacity = old_capacity ? old_capacity * 2 : 16;
    map->entries = xcalloc(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].hash)
            *probe(map, key_of(map, &old[i]), old[i].hash) = old[i];
    free(old);
}

uint64_t *map_slot(struct map *map, struct bytes key) {
    if (map->count >= map->capacity / 4 * 3)
        grow(map);
    uint64_t hash = hash_of(map, key);
    struct map_entry *entry = probe(map, key, hash);
    if (!entry->hash) {
        *entry = (struct map_entry){hash, map->keys.len, key.len, 0};
        buf_add_bytes(&map->keys, key);
        map->count++;
    }
    return &entry->value;
}

const uint64_t *map_find(const struct map *map, struct bytes key) {
    if (!map->count)
        return NULL;
    const struct map_entry *entry = probe(map, key, hash_of(map, key));
    return entry->hash ? &entry->value : NULL;
}
