#include "ledger/failure_log.h"

#include <stdlib.h>
#include <string.h>

// Past the first limit new places share their call's and code's; past the second, their call's.
enum { EXACT_PLACES = 1024, PLACES_BY_CODE = 1280, HOLDINGS_LIMIT = 1 << 20 };
enum { HOLDINGS_A_GROWTH = sizeof(struct gt_growth) / sizeof(struct gt_holding) };
enum { LAST_TRIES = 256 }; // room past the limit, so that no kept request is cut short

static uint64_t place_of(const struct gt_failure_log *log, const struct gt_event *event) {
    const struct gt_map *places = &log->latest_by_place;
    uint64_t by_call = gt_hash_pair(event->call, event->op);
    uint64_t by_code = gt_hash_pair(by_call, (uint32_t)event->code);
    uint64_t exact = gt_hash_pair(by_code, event->site);
    if (places->count < EXACT_PLACES || gt_map_get(places, exact))
        return exact;
    return places->count < PLACES_BY_CODE || gt_map_get(places, by_code) ? by_code : by_call;
}

static void stop_awaiting(struct gt_failure_log *log, size_t at) {
    log->awaiting_count--;
    memmove(&log->awaiting[at], &log->awaiting[at + 1],
            (log->awaiting_count - at) * sizeof *log->awaiting);
}

static void await_follow_ups(struct gt_failure_log *log, size_t position) {
    for (size_t at = log->awaiting_count; at-- > 0;)
        if (log->awaiting[at] == position)
            stop_awaiting(log, at);
    if (log->awaiting_count == GT_COUNT(log->awaiting))
        stop_awaiting(log, 0);
    log->awaiting[log->awaiting_count++] = position;
}

// A pool that gives up speaks for the requests that it made of the device just before.
static void answer_requests(struct gt_failure_log *log, uint32_t tid) {
    for (size_t at = log->awaiting_count; at-- > 0;) {
        struct gt_logged_failure *failure = &log->items[log->awaiting[at]];
        if (failure->kept.event.tid == tid && failure->kept.event.op == GT_OP_ALLOC) {
            failure->is_answered = true;
            stop_awaiting(log, at);
        }
    }
}

void gt_kept_event_deinit(struct gt_kept_event *kept) {
    gt_snapshot_deinit(&kept->holders);
    free(kept->growths);
    kept->growths = NULL;
    kept->growth_count = 0;
}

static void drop_holdings(struct gt_failure_log *log, struct gt_kept_event *kept) {
    struct gt_snapshot totals = {.device = kept->holders.device, .level = kept->holders.level};
    log->holdings -= kept->holders.count + kept->growth_count * HOLDINGS_A_GROWTH;
    gt_kept_event_deinit(kept);
    kept->holders = totals;
}

static void take_growths(struct gt_kept_event *kept, const struct gt_rounds *rounds) {
    kept->rounds = rounds->count;
    for (size_t i = 0; i < kept->holders.count; i++) {
        uint64_t account = kept->holders.holdings[i].account;
        if (account < rounds->growth_count && rounds->growths[account].rises > 1 &&
            gt_array_grow(&kept->growths, kept->growth_count, sizeof *kept->growths))
            kept->growths[kept->growth_count++] = rounds->growths[account];
    }
}

// With very many accounts, the oldest failures keep only their totals.
static void take_holders(struct gt_failure_log *log, struct gt_kept_event *kept,
                         const struct gt_accounts *accounts, const struct gt_rounds *rounds) {
    for (size_t i = 0; i < log->count && log->holdings > HOLDINGS_LIMIT; i++)
        drop_holdings(log, &log->items[i].kept);
    kept->has_holders = gt_snapshot_init(&kept->holders, accounts, kept->event.device, GT_NOW);
    take_growths(kept, rounds);
    log->holdings += kept->holders.count + kept->growth_count * HOLDINGS_A_GROWTH;
}

static bool has_gone_on(const struct gt_logged_failure *failure) {
    for (size_t i = 0; i < failure->follow_up_count; i++)
        if (failure->follow_ups[i].event.op == GT_OP_ALLOC ||
            failure->follow_ups[i].event.op == GT_OP_LAUNCH)
            return true;
    return false;
}

// With no work in between, it is the same request that is refused again.
static bool is_further_try(const struct gt_logged_failure *latest, const struct gt_event *event) {
    return event->op == GT_OP_ALLOC && event->tid == latest->kept.event.tid &&
           !latest->is_answered && !has_gone_on(latest);
}

// Whether the latest failure at a place stays when `event` comes there.
static bool stays(struct gt_failure_log *log, const struct gt_logged_failure *latest,
                  const struct gt_event *event) {
    if (latest->is_first_at_place)
        return true;
    bool is_repeated = is_further_try(latest, event) && event->bytes == latest->kept.event.bytes;
    size_t limit = GT_KEPT_REFUSALS + (latest->follows_kept_try ? LAST_TRIES : 0);
    if (!gt_event_requests_memory(&latest->kept.event) || latest->is_answered || is_repeated ||
        log->kept_refusals >= limit)
        return false;
    log->kept_refusals++;
    return true;
}

void gt_failure_log_add(struct gt_failure_log *log, const struct gt_event *event, uint64_t number,
                        const struct gt_accounts *accounts, const struct gt_rounds *rounds) {
    if (event->op == GT_OP_OUT_OF_MEMORY)
        answer_requests(log, event->tid);
    uint64_t place = place_of(log, event);
    size_t found = gt_map_get(&log->latest_by_place, place);
    struct gt_logged_failure failure = {
        .kept = {.number = number, .work = accounts->work, .event = *event},
        .is_first_at_place = !found};
    size_t position = log->count;
    bool is_retry = found && is_further_try(&log->items[found - 1], event);
    failure.follows_kept_try = is_retry;
    if (found && !stays(log, &log->items[found - 1], event)) {
        position = found - 1;
        struct gt_logged_failure *replaced = &log->items[position];
        failure.kept.repeats = replaced->kept.repeats + (replaced->is_answered || is_retry ? 0 : 1);
        failure.follows_kept_try = is_retry && replaced->follows_kept_try;
        if (gt_snapshot_will_do(&replaced->kept.holders, accounts, event->device)) {
            failure.kept.has_holders = true;
            failure.kept.holders = replaced->kept.holders;
            failure.kept.growths = replaced->kept.growths;
            failure.kept.growth_count = replaced->kept.growth_count;
            failure.kept.rounds = replaced->kept.rounds;
            failure.kept.holders.level = accounts->devices[event->device]->now;
        } else {
            drop_holdings(log, &replaced->kept);
        }
    } else if (gt_array_grow(&log->items, log->count, sizeof *log->items) &&
               gt_map_put(&log->latest_by_place, place, position + 1)) {
        log->count++;
    } else {
        return;
    }
    log->items[position] = failure;
    if (!failure.kept.has_holders)
        take_holders(log, &log->items[position].kept, accounts, rounds);
    await_follow_ups(log, position);
}

// Returns whether the failure has all its follow-ups.
static bool add_follow_up(struct gt_logged_failure *failure, const struct gt_event *event,
                          uint64_t number) {
    const struct gt_event *failed = &failure->kept.event;
    bool is_request = event->op == GT_OP_ALLOC || event->op == GT_OP_LAUNCH;
    // Whatever comes first, the last place waits for a request that can be the retry.
    if (failure->follow_up_count == GT_FOLLOW_UPS - 1 && !is_request)
        return false;
    bool is_next_request = event->op == GT_OP_ALLOC && !has_gone_on(failure);
    if (is_next_request && failed->op == GT_OP_ALLOC && event->bytes == failed->bytes)
        failure->is_answered = true;
    failure->follow_ups[failure->follow_up_count].number = number;
    failure->follow_ups[failure->follow_up_count].event = *event;
    return ++failure->follow_up_count == GT_FOLLOW_UPS;
}

void gt_failure_log_follow(struct gt_failure_log *log, const struct gt_event *event,
                           uint64_t number) {
    if (event->op == GT_OP_FREE || event->op == GT_OP_UNMAP || gt_event_only_describes(event) ||
        event->flags & GT_EVENT_QUERY)
        return;
    for (size_t at = log->awaiting_count; at-- > 0;) {
        struct gt_logged_failure *failure = &log->items[log->awaiting[at]];
        if (failure->kept.event.tid == event->tid && add_follow_up(failure, event, number))
            stop_awaiting(log, at);
    }
}

void gt_failure_log_deinit(struct gt_failure_log *log) {
    for (size_t i = 0; i < log->count; i++)
        gt_kept_event_deinit(&log->items[i].kept);
    free(log->items);
    gt_map_deinit(&log->latest_by_place);
    *log = (struct gt_failure_log){0};
}
