// Replays a run's tensors through the model of PyTorch's allocator, with and without expandable
// segments.
#pragma once

#include "decoder/attribute/attribution.h"

struct what_if {
    bool was_replayed;   // or else the rest is 0
    bool is_trusted;     // the model agrees with what the real allocator did
    bool was_expandable; // in the real run
    bool was_refused;    // some request was, and is not in the peaks
    uint64_t real_peak;  // of the reserved bytes, as are the next two
    uint64_t plain_peak, expandable_peak;
    // With expandable segments, up to and with a refused request:
    bool would_fit;
    uint64_t spare; // the least on the way
    uint64_t spare_at_refusal;
};

// Through the whole run, on a device with no limit.
struct what_if what_if_in_run(struct attribution *attribution, unsigned device);
// Up to a refusal by the pool, which could have had `room` bytes.
struct what_if what_if_at_refusal(struct attribution *attribution, const struct gt_event *refusal,
                                  uint64_t room);
