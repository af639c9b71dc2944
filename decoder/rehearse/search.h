// Finds the largest value that fits in few tries, by aiming where the needs seen so far point.
// It takes it that every value below one that fits does too.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct point {
    int64_t value;
    uint64_t need; // 0 if there is no such point yet
};

struct search {
    int64_t low, high; // the values that are still open
    uint64_t capacity;
    struct point best, second; // the two largest that fit
    unsigned crawls;           // tries near the aim that fitted
    bool has_failed;
};

static inline bool search_is_over(const struct search *search) {
    return search->low > search->high;
}

int64_t search_next(const struct search *search);
void search_learn(struct search *search, int64_t value, bool fits, uint64_t need);
