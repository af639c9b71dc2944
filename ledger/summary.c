#include "ledger/summary.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT_LIMIT = 4096, RECENT_LAUNCHES = 64, RECENT_PEERS = 32, THREADS = 251 };
// The first half of a kept event's key.
enum slot { FIRST_OF_CALL = 1, LAUNCH, PEER, STEP, POOL_LIMIT, BY_THREAD };

void gt_summary_init(struct gt_summary *summary, uint64_t history_intervals) {
    memset(summary, 0, sizeof *summary);
    gt_ledger_init(&summary->ledger, history_intervals);
}

// Stores the event under `key`, in place of the one that was there.
static void keep(struct gt_summary *summary, uint64_t key, const struct gt_event *event) {
    uint64_t found = gt_map_get(&summary->kept_by_key, key);
    if (!found) {
        if (summary->kept_count >= KEPT_LIMIT ||
            !gt_array_grow(&summary->kept, summary->kept_count, sizeof *summary->kept) ||
            !gt_map_put(&summary->kept_by_key, key, summary->kept_count + 1))
            return;
        found = ++summary->kept_count;
    }
    struct gt_kept_event *kept = &summary->kept[found - 1];
    kept->number = summary->events;
    kept->work = summary->work_before_event;
    kept->event = *event;
}

static void keep_success(struct gt_summary *summary, const struct gt_event *event) {
    uint8_t bit = (uint8_t)(1U << event->call % 8);
    if (!(summary->call_seen[event->call / 8] & bit)) {
        summary->call_seen[event->call / 8] |= bit;
        keep(summary, gt_hash_pair(FIRST_OF_CALL, event->call), event);
    }
    if (summary->failures.awaiting_count)
        gt_failure_log_follow(&summary->failures, event, summary->events);
    switch (event->op) {
    case GT_OP_LAUNCH:
    case GT_OP_SYNC:
        keep(summary, gt_hash_pair(LAUNCH, summary->recent_launches++ % RECENT_LAUNCHES), event);
        break;
    case GT_OP_PEER:
        keep(summary, gt_hash_pair(PEER, summary->recent_peers++ % RECENT_PEERS), event);
        break;
    case GT_OP_STEP:
        keep(summary, gt_hash_pair(STEP, 0), event);
        break;
    case GT_OP_POOL_LIMIT:
        keep(summary,
             gt_hash_pair(POOL_LIMIT, gt_event_pool(event) * GT_DEVICE_SLOTS + event->device),
             event);
        break;
    case GT_OP_RANGE:
    case GT_OP_SIGNAL:
    case GT_OP_SIGNAL_RETURN:
    case GT_OP_EXCEPTION:
        keep(summary, gt_hash_pair(BY_THREAD + event->op, event->tid % THREADS), event);
        break;
    default:
        break;
    }
}

void gt_summary_fold(struct gt_summary *summary, const struct gt_event *event) {
    summary->work_before_event = summary->ledger.accounts.work;
    gt_ledger_apply(&summary->ledger, event);
    if (gt_event_failed(event))
        gt_failure_log_add(&summary->failures, event, summary->events, &summary->ledger.accounts,
                           &summary->ledger.rounds);
    else
        keep_success(summary, event);
    summary->events++;
}

void gt_summary_deinit(struct gt_summary *summary) {
    gt_ledger_deinit(&summary->ledger);
    for (size_t i = 0; i < summary->kept_count; i++)
        gt_kept_event_deinit(&summary->kept[i]);
    free(summary->kept);
    gt_failure_log_deinit(&summary->failures);
    gt_map_deinit(&summary->kept_by_key);
    memset(summary, 0, sizeof *summary);
}
