// Who holds a device's memory at one moment. Tensors stand in for the segments that they lie in,
// and the rest of those segments is idle, so the holders add up to the device memory obtained.
#pragma once

#include "decoder/attribute/origin.h"

enum grouping {
    BY_LAYER,
    BY_ROLE,
    BY_LIBRARY,
    BY_PYTHON_LINE,
    BY_STACK,
    BY_STEP,
    BY_PHASE,
    BY_SHAPE,
    GROUPING_COUNT
};
extern const char *const grouping_names[GROUPING_COUNT];

static inline bool goes_by_tensors(enum grouping grouping) {
    return grouping == BY_STEP || grouping == BY_PHASE || grouping == BY_SHAPE;
}

struct holder {
    enum role role;
    const char *name;
    uint64_t bytes;
    struct origin origin; // of its largest part; `stack` is NULL for idle memory
    uint64_t largest_part;
    const struct gt_tensor *oldest; // of its tensors; NULL where they are not known
};

typedef LIST(struct holder) holders;

// One entry for each account, named by its layer, in no order.
holders holdings_of(struct attribution *attribution, const struct gt_snapshot *snapshot);
// The same, but with one for each tensor if that is what the grouping tells apart.
holders holdings_for(struct attribution *attribution, const struct gt_snapshot *snapshot,
                     enum grouping grouping);
// Largest first.
holders holders_group(struct attribution *attribution, holders parts, enum grouping grouping,
                      bool unfold);
holders holders_of(struct attribution *attribution, const struct gt_snapshot *snapshot,
                   enum grouping grouping, bool unfold);
uint64_t bytes_in_role(holders parts, enum role role);
// Without what pools keep idle.
holders holders_in_use(holders parts);
bool account_is_segment(struct attribution *attribution, const struct gt_account *account);
struct holder holder_of_account(struct attribution *attribution, uint64_t account, uint64_t bytes);

struct cache_bytes {
    uint64_t segments, tensors;
};

// What the idle memory follows from.
struct tally {
    struct cache_bytes ordinary, of_graphs;
};

enum { IDLE_KINDS = 3 };

// Counts a change in the account's bytes, and returns whether the account is a holder itself.
bool tally_account(struct tally *tally, struct attribution *attribution,
                   const struct gt_account *account, uint64_t change);
void idle_holders(const struct tally *tally, const struct gt_level *level,
                  struct holder idle[IDLE_KINDS]);
