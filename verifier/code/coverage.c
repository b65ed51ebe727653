#include "verifier/code/coverage.h"

#include "base/memory.h"

uint32_t *coverage_at(struct coverage *coverage, uint64_t address) {
    uint64_t page = address / COVERAGE_PAGE;
    if (coverage->pages.count == 0 || page != coverage->last_page) {
        coverage->last_page = page;
        coverage->last_index = address_map_get(&coverage->index, page);
    }
    if (coverage->last_index == NO_INDEX) {
        coverage->last_index = (uint32_t)coverage->pages.count;
        address_map_add(&coverage->index, page, coverage->last_index);
        ARRAY_PUSH(coverage->pages, (struct coverage_page){{0}});
    }
    return &coverage->pages.items[coverage->last_index].cells[address % COVERAGE_PAGE];
}

void coverage_fill(struct coverage *coverage, uint64_t start, uint64_t end, uint32_t number) {
    for (uint64_t address = start; address < end; address++)
        *coverage_at(coverage, address) = number;
}

void coverage_clear(struct coverage *coverage) {
    address_map_clear(&coverage->index);
    coverage->pages.count = 0;
}

void coverage_release(struct coverage *coverage) {
    address_map_release(&coverage->index);
    free(coverage->pages.items);
    *coverage = (struct coverage){0};
}
