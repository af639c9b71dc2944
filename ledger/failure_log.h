// The failed calls that have left the ring, each with its holders and what its thread did next.
//
// A place is a site, a call and an error code. The first and the latest failure at each place are
// kept. So is every refused request for memory in between, up to GT_KEPT_REFUSALS of them; the rest
// are counted, once however often they were tried. A request that the same thread repeated with
// success is neither kept nor counted.
#pragma once

#include "ledger/growth.h"

enum { GT_KEPT_REFUSALS = 1000, GT_FOLLOW_UPS = 4 };

struct gt_kept_event {
    uint64_t number;  // its place among all events of the process
    uint64_t repeats; // how many failures that were not kept it stands for
    uint64_t work;    // the work clock just before it; 0 for a follow-up, and in version 1
    struct gt_event event;
    bool has_holders;
    struct gt_snapshot holders;
    struct gt_growth *growths; // of holders that had risen more than once
    size_t growth_count;
    uint64_t rounds;
};

void gt_kept_event_deinit(struct gt_kept_event *kept);

struct gt_logged_failure {
    struct gt_kept_event kept;
    struct {
        uint64_t number;
        struct gt_event event;
    } follow_ups[GT_FOLLOW_UPS];
    size_t follow_up_count;
    bool is_first_at_place;
    bool follows_kept_try; // of the same request
    bool is_answered; // by the same request working, or by its pool giving up, which is logged too
};

struct gt_failure_log {
    struct gt_logged_failure *items;
    size_t count;
    struct gt_map latest_by_place; // a position in `items`, plus 1
    size_t kept_refusals;
    size_t holdings;     // in all their snapshots
    size_t awaiting[16]; // the failures whose threads have not gone on yet, oldest first
    size_t awaiting_count;
};

// `number` is the event's place among all events. `accounts` are as they were when it happened.
void gt_failure_log_add(struct gt_failure_log *log, const struct gt_event *event, uint64_t number,
                        const struct gt_accounts *accounts, const struct gt_rounds *rounds);
// For a successful event, while `awaiting_count` is not 0.
void gt_failure_log_follow(struct gt_failure_log *log, const struct gt_event *event,
                           uint64_t number);
void gt_failure_log_deinit(struct gt_failure_log *log);
