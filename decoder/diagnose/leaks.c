#include "decoder/diagnose/leaks.h"

enum {
    FEWEST_STEPS = 16,
    STEPS_WITHOUT_FREES = 200,
    STEPS_OF_GRACE = 3,
    SERIOUS_SHARE = 10,
    NOTICEABLE_BYTES = 1 << 20
};

// Time is counted in allocations and launches, so that a pause proves nothing.
static bool grows_steadily(const struct gt_accounts *accounts, const struct gt_account *account) {
    uint64_t steps = account->most_blocks;
    uint64_t span = account->last_rise_work - account->first_work;
    if (steps < FEWEST_STEPS || span < steps * 3 / 2)
        return false;
    // Loading layer after layer also adds a block each time, but gives nothing back in between.
    bool has_steps = account->last_rise_frees - account->first_frees >= steps / 2 ||
                     steps >= STEPS_WITHOUT_FREES;
    bool is_still_growing =
        accounts->work - account->last_rise_work <= STEPS_OF_GRACE * (span / steps + 1);
    // Python frees everything as it exits; a C program that frees its blocks had them in hand.
    bool was_kept = account->key.kind == GT_MEMORY_TENSOR || account->count * 2 > steps;
    return has_steps && is_still_growing && was_kept && span >= accounts->work / 4;
}

struct leak find_leak(struct process *process) {
    const struct gt_accounts *accounts = accounts_of(process);
    struct leak leaks[GT_DEVICE_SLOTS] = {0};
    uint64_t largest[GT_DEVICE_SLOTS] = {0};
    struct leak *worst = leaks;
    for (size_t i = 0; i < accounts->count; i++) {
        const struct gt_account *account = &accounts->items[i];
        if ((!gt_kind_is_device(account->key.kind) && account->key.kind != GT_MEMORY_TENSOR) ||
            !grows_steadily(accounts, account) || account_is_segment(process, account))
            continue;
        struct origin origin = origin_of_account(process, &account->key);
        if (origin.role == ROLE_WEIGHTS || origin.role == ROLE_OPTIMIZER ||
            origin.role == ROLE_KV_CACHE || origin.role == ROLE_GRAPH ||
            (origin.is_cache && account->key.kind != GT_MEMORY_TENSOR))
            continue;
        struct leak *leak = &leaks[account->key.device];
        leak->bytes += account->most_bytes;
        if (account->most_bytes > largest[account->key.device]) {
            largest[account->key.device] = account->most_bytes;
            *leak = (struct leak){leak->bytes, account->most_blocks, account->key.site,
                                  (unsigned)account->key.device};
        }
        worst = leak->bytes > worst->bytes ? leak : worst;
    }
    return *worst;
}

void explain_leak(struct verdict *verdict, struct leak leak) {
    const struct origin *origin = origin_of(verdict->process, leak.site);
    const char *place = origin->python_line ? frame_text(origin->python_line, false)
                                            : place_of_site(verdict->process, leak.site);
    verdict->kind = VERDICT_LEAK;
    verdict->site = (uint32_t)leak.site;
    verdict->summary = say("Every step keeps %s more, most of it from %s.",
                           text_bytes(leak.bytes / leak.steps), place);
    EVIDENCE(verdict, say("It grew by %s bytes a step for %s steps, to %s, and never levelled off.",
                          text_count(leak.bytes / leak.steps), text_count(leak.steps),
                          text_bytes(leak.bytes)));
    ADVISE(verdict, origin->python_line
                        ? say("Find what keeps the result of %s, such as a list or a running "
                              "total. Keep .item() or .detach().cpu() in its place.",
                              place)
                        : say("Free what %s allocates at the end of each step.", place));
}

struct verdict *diagnose_leak(struct process *process, bool *is_serious) {
    struct leak leak = find_leak(process);
    if (leak.bytes < NOTICEABLE_BYTES)
        return NULL;
    struct verdict *verdict = verdict_create(VERDICT_LEAK, CONFIDENCE_MEDIUM, process, NULL);
    verdict->device = leak.device;
    explain_leak(verdict, leak);
    *is_serious = leak.bytes >=
                  accounts_of(process)->devices[leak.device]->watched[GT_WATCH_PEAK].device_bytes /
                      SERIOUS_SHARE;
    return verdict;
}
