#include "decoder/rehearse/search.h"

#include "base/bytes.h"

#include <math.h>

enum {
    LONGEST_STRIDE = 8, // times the largest value that fits: a line is trusted no further
    WIDE_RANGE = 4,     // times its lowest value
    SHORT_OF_AIM = 10,  // as a part of the way
};

static int64_t middle_of(const struct search *search) {
    int64_t middle = search->low + (search->high - search->low) / 2;
    // In a wide range, a try should rule out half of the orders of magnitude.
    for (int64_t low = GT_MAX(search->low, (int64_t)1); middle > WIDE_RANGE * low; low *= 2)
        middle /= 2;
    return middle;
}

// Where the line through the two largest fits reaches the capacity.
static double aim_of(const struct search *search) {
    double rise = (double)search->best.need - (double)search->second.need;
    double run = (double)(search->best.value - search->second.value);
    double room = (double)search->capacity - (double)search->best.need;
    return search->second.need && rise > 0 ? (double)search->best.value + room * run / rise
                                           : INFINITY;
}

static bool is_near_aim(const struct search *search) {
    return search->best.need && aim_of(search) <= 1.25 * (double)search->best.value + 1;
}

static int64_t wish_of(const struct search *search) {
    if (!search->best.need)
        return search->low;
    int64_t best = search->best.value;
    int64_t furthest = GT_MAX(best, (int64_t)1) * LONGEST_STRIDE;
    double aim = aim_of(search);
    if (search->has_failed && aim > (double)search->high + 1)
        return middle_of(search);
    if (aim > (double)furthest)
        return furthest;
    // An allocator wastes a little, and only a try that fits tells anything about the need.
    if (!is_near_aim(search))
        return (int64_t)(aim - (aim - (double)best) / SHORT_OF_AIM);
    // A need that rises in stairs fits past the aim, so the steps have to lengthen.
    return GT_MAX((int64_t)aim, best + ((int64_t)1 << GT_MIN(search->crawls, 30U)) / 2);
}

int64_t search_next(const struct search *search) {
    return GT_MIN(GT_MAX(wish_of(search), search->low), search->high);
}

void search_learn(struct search *search, int64_t value, bool fits, uint64_t need) {
    if (!fits) {
        search->high = value - 1;
        search->has_failed = true;
        return;
    }
    search->crawls += is_near_aim(search);
    search->low = value + 1;
    search->second = search->best;
    search->best = (struct point){value, need};
}
