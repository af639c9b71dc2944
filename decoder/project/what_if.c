#include "decoder/project/what_if.h"

#include "decoder/attribute/holders.h"
#include "decoder/project/caching_allocator.h"

enum { NO_POOL = -1 };

struct replayer {
    const struct gt_event *refusal; // at which to stop, or NULL
    unsigned device;
    int pool;
    LIST(size_t) segment_accounts;
    struct caching_allocator plain, expandable;
    struct caching_allocator confined; // expandable, in the room that there was
    uint64_t room, most_pinned;
    uint64_t reserved, most_reserved, events, accounts_read;
    bool was_refused, has_mappings, has_stopped, has_overflowed, has_given_up;
};

// In version 1 no pool has a name, and only PyTorch's was seen.
static int pool_of_pytorch(const struct process *process, unsigned device) {
    const struct gt_device_totals *totals = accounts_of(process)->devices[device];
    for (int pool = 0; totals && pool < GT_POOL_LIMIT; pool++) {
        const char *name = either(pool_name(process->trace, (uint64_t)pool), "PyTorch");
        if (totals->pools[pool].peak && text_is(name, "PyTorch"))
            return pool;
    }
    return NO_POOL;
}

// The room is known only at the refusal. Where the real allocator held more, there was more.
static void take_confined(struct replayer *replayer, struct allocator_request request) {
    struct caching_allocator *confined = &replayer->confined;
    bool was_roomier = replayer->reserved > replayer->room;
    confined->room = was_roomier ? UINT64_MAX : replayer->room;
    if (confined->reserved > confined->room)
        allocator_empty_cache(confined);
    replayer->has_overflowed = !allocator_take(confined, request);
    if (!was_roomier)
        replayer->most_pinned = GT_MAX(replayer->most_pinned, confined->pinned);
}

static void take(struct replayer *replayer, const struct gt_event *event) {
    struct allocator_request request = {
        .id = event->address, .bytes = event->bytes, .stream = event->stream};
    if (!gt_event_failed(event)) {
        allocator_take(&replayer->plain, request);
        allocator_take(&replayer->expandable, request);
    }
    if (replayer->refusal && !replayer->has_overflowed)
        take_confined(replayer, request);
}

static void give(struct replayer *replayer, const struct gt_event *event) {
    allocator_give(&replayer->plain, event->address);
    allocator_give(&replayer->expandable, event->address);
    allocator_give(&replayer->confined, event->address);
}

static bool is_the_refusal(const struct replayer *replayer, const struct gt_event *event) {
    const struct gt_event *refusal = replayer->refusal;
    return refusal && event->op == GT_OP_OUT_OF_MEMORY && event->time == refusal->time &&
           event->tid == refusal->tid && event->bytes == refusal->bytes;
}

static bool is_of_graph(const struct gt_accounts *accounts, size_t account) {
    return accounts->items[account].key.flags & GT_ACCOUNT_GRAPH;
}

static void see_tensor(struct replayer *replayer, const struct process *process,
                       const struct gt_event *event) {
    if (event->device != replayer->device || gt_event_pool(event) != replayer->pool)
        return;
    const struct gt_block *block = gt_ledger_block_of(&process->summary->ledger, event);
    // In between, a segment that fails to grow takes pages that PyTorch never counts.
    if (event->op == GT_OP_ALLOC)
        replayer->most_reserved = GT_MAX(replayer->most_reserved, replayer->reserved);
    if (event->op == GT_OP_ALLOC && block && !is_of_graph(accounts_of(process), block->account))
        take(replayer, event);
    else if (event->op == GT_OP_FREE)
        give(replayer, event);
    replayer->was_refused |= event->op == GT_OP_OUT_OF_MEMORY;
    if (is_the_refusal(replayer, event)) {
        take(replayer, event);
        replayer->has_stopped = true;
    }
}

// No event says that the cache was emptied, but the real allocator's segments then go.
static void see_segments(struct replayer *replayer, const struct gt_accounts *accounts) {
    uint64_t reserved = 0;
    uint64_t of_graphs = 0;
    EACH(account, replayer->segment_accounts) {
        uint64_t live = *account < accounts->count ? accounts->items[*account].live : 0;
        reserved += live;
        of_graphs += live && is_of_graph(accounts, *account) ? live : 0;
    }
    replayer->accounts_read += replayer->segment_accounts.count;
    struct caching_allocator *models[] = {&replayer->plain, &replayer->expandable,
                                          &replayer->confined};
    for (size_t i = 0; i < GT_COUNT(models); i++) {
        if (reserved < replayer->reserved)
            allocator_empty_cache(models[i]);
        allocator_set_graph_pools(models[i], of_graphs);
    }
    replayer->reserved = reserved;
}

static void see(void *context, struct process *process, const struct gt_event *event,
                bool is_summarised) {
    enum { WORK_AN_EVENT = 4096, WORK_FOR_FREE = 1 << 28 };
    struct replayer *replayer = context;
    if (replayer->has_stopped || replayer->has_given_up || is_summarised)
        return;
    if (event->kind == GT_MEMORY_TENSOR)
        see_tensor(replayer, process, event);
    else if (event->op == GT_OP_ALLOC || event->op == GT_OP_FREE || event->op == GT_OP_UNMAP)
        see_segments(replayer, accounts_of(process));
    uint64_t work = replayer->plain.work + replayer->expandable.work + replayer->confined.work +
                    replayer->accounts_read;
    replayer->has_given_up = work > WORK_FOR_FREE + WORK_AN_EVENT * replayer->events++;
}

static void find_segments(struct replayer *replayer, struct attribution *attribution) {
    const struct gt_accounts *accounts = accounts_of(attribution->process);
    for (size_t i = 0; i < accounts->count; i++) {
        const struct gt_account *account = &accounts->items[i];
        bool is_anothers =
            account->hosts_tensors && account->hosts_tensors != (uint64_t)replayer->pool + 1;
        if (account->key.device != replayer->device || !gt_kind_is_device(account->key.kind) ||
            is_anothers || !account_is_segment(attribution, account))
            continue;
        PUSH(replayer->segment_accounts, i);
        replayer->has_mappings |= account->key.kind == GT_MEMORY_PHYSICAL;
    }
}

static bool matches_real_peak(const struct what_if *result) {
    const double tolerance = 0.01;
    double real = (double)result->real_peak;
    double own = (double)(result->was_expandable ? result->expandable_peak : result->plain_peak);
    return own >= (1 - tolerance) * real && own <= (1 + tolerance) * real;
}

static struct what_if replay_tensors(struct attribution *attribution, unsigned device,
                                     const struct gt_event *refusal, uint64_t room) {
    const struct process *process = attribution->process;
    struct replayer replayer = {
        .refusal = refusal,
        .device = device,
        .pool = pool_of_pytorch(process, device),
        .plain = {.room = UINT64_MAX},
        .expandable = {.is_expandable = true, .room = UINT64_MAX},
        .confined = {.is_expandable = true},
        .room = room,
    };
    if (replayer.pool == NO_POOL || process->summary->events || process->end == END_RUNNING ||
        trace_has_no_history(process->trace))
        return (struct what_if){0};
    find_segments(&replayer, attribution);
    process_release(replay(&(struct run){0}, process->trace,
                           &(struct replay_options){.after_event = see, .context = &replayer}));
    if (replayer.has_given_up || !replayer.most_reserved || (refusal && !replayer.has_stopped))
        return (struct what_if){0};
    struct what_if result = {
        .was_replayed = true,
        .was_expandable = replayer.has_mappings,
        .was_refused = replayer.was_refused,
        .real_peak = replayer.most_reserved,
        .plain_peak = replayer.plain.most_reserved,
        .expandable_peak = replayer.expandable.most_reserved,
        .would_fit = refusal && !replayer.has_overflowed && replayer.confined.pinned <= room,
    };
    result.spare = result.would_fit ? minus(room, replayer.most_pinned) : 0;
    result.spare_at_refusal = result.would_fit ? minus(room, replayer.confined.pinned) : 0;
    result.is_trusted = matches_real_peak(&result);
    return result;
}

struct what_if what_if_in_run(struct attribution *attribution, unsigned device) {
    return replay_tensors(attribution, device, NULL, 0);
}

struct what_if what_if_at_refusal(struct attribution *attribution, const struct gt_event *refusal,
                                  uint64_t room) {
    return replay_tensors(attribution, refusal->device, refusal, room);
}
