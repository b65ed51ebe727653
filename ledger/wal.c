/* The layout is that of "The Write-Ahead Log" in SQLite's file format. */
#include "ledger/wal.h"

#include "base/file.h"

#include <unistd.h>

enum {
    HEADER_BYTES = 32,
    PAGE_SIZE_AT = 8,
    SALT_AT = 16,
    CHECKSUM_AT = 24,
    FRAME_HEADER_BYTES = 24,
    FRAME_COMMIT_AT = 4,
    FRAME_SALT_AT = 8,
    FRAME_CHECKSUM_AT = 16,
    FRAME_SUMMED_BYTES = 8,
    SALT_BYTES = 8,
    MAX_PAGE_BYTES = 65536,
    MAGIC = 0x377f0682, /* plus one if checksums read big-endian words */
    INTACT = -1,
};

struct checksum {
    bool big_endian;
    uint32_t first, second;
};

static uint32_t be32(const uint8_t *at) {
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static uint32_t word(const struct checksum *sum, const uint8_t *at) {
    return sum->big_endian ? be32(at) : __builtin_bswap32(be32(at));
}

static void checksum_add(struct checksum *sum, const uint8_t *data, size_t len) {
    for (size_t at = 0; at + 8 <= len; at += 8) {
        sum->first += word(sum, data + at) + sum->second;
        sum->second += word(sum, data + at + 4) + sum->first;
    }
}

static bool checksum_is(const struct checksum *sum, const uint8_t *stored) {
    return sum->first == be32(stored) && sum->second == be32(stored + 4);
}

/* Whether the frame continues `sum`. Either way, `sum` becomes the one that the frame states. */
static bool frame_follows(struct checksum *sum, const uint8_t *frame, size_t page_bytes) {
    checksum_add(sum, frame, FRAME_SUMMED_BYTES);
    checksum_add(sum, frame + FRAME_HEADER_BYTES, page_bytes);
    bool follows = checksum_is(sum, frame + FRAME_CHECKSUM_AT);
    sum->first = be32(frame + FRAME_CHECKSUM_AT);
    sum->second = be32(frame + FRAME_CHECKSUM_AT + 4);
    return follows;
}

/* The offset of the damage, or INTACT. */
static off_t find_damage(int fd) {
    uint8_t header[HEADER_BYTES];
    if (pread(fd, header, sizeof header, 0) != sizeof header)
        return INTACT;
    struct checksum sum = {be32(header) & 1};
    checksum_add(&sum, header, CHECKSUM_AT);
    size_t page_bytes = be32(header + PAGE_SIZE_AT);
    if ((be32(header) & ~1U) != MAGIC || page_bytes > MAX_PAGE_BYTES ||
        !checksum_is(&sum, header + CHECKSUM_AT))
        return lseek(fd, 0, SEEK_END) > HEADER_BYTES ? 0 : INTACT;

    ssize_t frame_bytes = (ssize_t)(FRAME_HEADER_BYTES + page_bytes);
    AUTO_FREE uint8_t *frame = xmalloc((size_t)frame_bytes);
    off_t broken = INTACT;
    unsigned commits_since = 0;
    for (off_t at = HEADER_BYTES; pread(fd, frame, (size_t)frame_bytes, at) == frame_bytes;
         at += frame_bytes) {
        /* Frames with another salt are left from before the log was last restarted. */
        bool current = memcmp(frame + FRAME_SALT_AT, header + SALT_AT, SALT_BYTES) == 0;
        /* Each killed writer may leave one commit, but none that follows on from another's. */
        if (!current || !frame_follows(&sum, frame, page_bytes)) {
            broken = broken == INTACT ? at : broken;
            commits_since = 0;
        }
        commits_since += broken != INTACT && current && be32(frame + FRAME_COMMIT_AT) != 0;
        if (commits_since == 2)
            return broken;
    }
    return INTACT;
}

bool wal_is_damaged(const char *path) {
    uint64_t size;
    AUTO_FD fd = file_open_regular(path, &size, NULL);
    off_t damage = fd < 0 ? INTACT : find_damage(fd);
    /* A writer may overtake one reading, but not two at the same place. */
    return damage != INTACT && find_damage(fd) == damage;
}
