// The frameworks' pools on a device at one moment, whether or not their inside was seen.
#pragma once

#include "decoder/attribute/origin.h"

struct pool {
    const char *name;
    bool is_seen;    // its blocks were recorded; otherwise only a rule knows its segments
    uint64_t number; // of one that is seen
    uint64_t reserved, largest_segment;
    uint64_t for_activations;     // the segments that were first taken for those
    uint64_t in_use, peak, limit; // 0 where they are not known
    uint32_t site;                // of its largest segment
};

typedef LIST(struct pool) pool_list;

pool_list pools_of(struct attribution *attribution, const struct gt_snapshot *snapshot);
// The rule that knows the account's memory for segments of a pool that was not seen, or NULL.
const struct rule *rule_of_unseen_pool(struct attribution *attribution,
                                       const struct gt_account *account);
// The first rule on a pool with this name, or NULL.
const struct rule *rule_on_pool(const struct rule_set *rules, const char *name);

static inline uint64_t idle_in(const struct pool *pool) {
    return pool->is_seen ? minus(pool->reserved, pool->in_use) : 0;
}
