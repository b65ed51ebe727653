/* Which known name a mistyped word was meant to be. */
#include "base/text.h"

#include <ctype.h>

enum { LONGEST_NAME = 63 };

/* Counts a swap of neighbours as one edit, and ignores letter case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t a_len = strlen(a), b_len = strlen(b);
    if (a_len > LONGEST_NAME || b_len > LONGEST_NAME)
        return SIZE_MAX;
    uint8_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {0};
    for (size_t i = 0; i <= a_len; i++) {
        for (size_t j = 0; j <= b_len; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int differ = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);
            int best = MIN_OF(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN_OF(best, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN_OF(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_len][b_len];
}

void suggestion_offer(struct suggestion *suggestion, const char *name) {
    const char *word = suggestion->word;
    size_t distance = edit_distance(word, name);
    bool near = distance <= MAX_OF(strlen(name) / 3, 1) ||
                (strlen(word) >= 3 && text_starts_with(name, word));
    if (near && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}
