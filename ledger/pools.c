#include "ledger/pools.h"

#include "ledger/ledger.h"

#include <stdlib.h>

enum { LISTED_BLOCKS = 1 << 14 };

static struct gt_account *account_of(const struct gt_ledger *ledger, const struct gt_block *block) {
    return &ledger->accounts.items[block->account];
}

static bool can_host(const struct gt_ledger *ledger, const struct gt_block *block,
                     const struct gt_event *segment) {
    if (!block || !block->space || segment->address - block->key >= block->bytes)
        return false;
    if (block->space == GT_SPACE_TENSOR)
        return block->pool != gt_event_pool(segment) && segment->bytes <= block->bytes;
    return (block->space == GT_SPACE_ADDRESS || block->space == GT_SPACE_MAPPING) &&
           gt_kind_is_device(account_of(ledger, block)->key.kind);
}

// Of two that are equally large, the block of the pool that was used later lies inside.
static bool is_inside(const struct gt_block *block, const struct gt_block *other) {
    if (!other || (block->space == GT_SPACE_TENSOR) != (other->space == GT_SPACE_TENSOR))
        return !other || block->space == GT_SPACE_TENSOR;
    return block->bytes != other->bytes ? block->bytes < other->bytes : block->pool > other->pool;
}

static void consider(const struct gt_ledger *ledger, struct gt_block *block,
                     const struct gt_event *segment, struct gt_block **host) {
    if (can_host(ledger, block, segment) && is_inside(block, *host))
        *host = block;
}

static struct gt_block *innermost_host(struct gt_ledger *ledger, const struct gt_event *segment) {
    struct gt_blocks *blocks = &ledger->blocks;
    const struct gt_block *last = &ledger->pools.last_host;
    struct gt_block *host = NULL;
    consider(ledger, gt_blocks_find(blocks, GT_SPACE_ADDRESS, segment->address), segment, &host);
    consider(ledger, gt_blocks_find(blocks, GT_SPACE_MAPPING, segment->address), segment, &host);
    for (int pool = 0; pool <= (int)ledger->highest_pool; pool++)
        consider(ledger,
                 gt_blocks_find_in_pool(blocks, GT_SPACE_TENSOR, (uint16_t)pool, segment->address),
                 segment, &host);
    if (!host && last->space)
        consider(ledger, gt_blocks_find_in_pool(blocks, last->space, last->pool, last->key),
                 segment, &host);
    // Another pool's device memory may have a block of that pool around the address.
    if (host && host->space != GT_SPACE_TENSOR && host->key != segment->address &&
        account_of(ledger, host)->hosts_tensors != gt_event_pool(segment) + 1U)
        host = NULL;
    if (host)
        return host;
    ledger->accounts.entries_scanned += blocks->capacity;
    for (size_t i = 0; i < blocks->capacity; i++)
        consider(ledger, &blocks->slots[i], segment, &host);
    return host;
}

// The block's own tensors stand in for it from now on, at the peak too if that is the present.
static void turn_into_segment(struct gt_ledger *ledger, struct gt_block *block) {
    struct gt_account_key key = account_of(ledger, block)->key;
    struct gt_device_totals *totals = ledger->accounts.devices[key.device];
    bool is_peak = !gt_level_is_higher(&totals->watched[GT_WATCH_PEAK], &totals->now);
    key.flags |= GT_ACCOUNT_SEGMENT;
    gt_ledger_move(ledger, block, key);
    if (is_peak)
        gt_accounts_mark(totals, GT_WATCH_PEAK, ledger->time);
}

void gt_pools_add_segment(struct gt_ledger *ledger, const struct gt_event *event) {
    struct gt_block *host = innermost_host(ledger, event);
    if (!host)
        return;
    ledger->pools.last_host = *host;
    uint64_t owner = gt_event_pool(event) + 1U;
    struct gt_account_key key = account_of(ledger, host)->key;
    uint64_t other_owner = account_of(ledger, host)->hosts_tensors;
    if (host->space == GT_SPACE_TENSOR && !(key.flags & GT_ACCOUNT_SEGMENT)) {
        turn_into_segment(ledger, host);
    } else if (host->space == GT_SPACE_ADDRESS && other_owner && other_owner != owner &&
               host->key == event->address) {
        key.pool = gt_event_pool(event); // one line of code feeds two pools
        gt_ledger_move(ledger, host, key);
    }
    if (!account_of(ledger, host)->hosts_tensors)
        account_of(ledger, host)->hosts_tensors = owner;
}

void gt_pools_set_limit(struct gt_ledger *ledger, const struct gt_event *event) {
    struct gt_device_totals *totals = gt_accounts_device(&ledger->accounts, event->device);
    if (totals)
        totals->pools[gt_event_pool(event)].limit = event->bytes;
}

void gt_pools_list_block(struct gt_handed_out *list, uint64_t address) {
    list->is_complete =
        list->count < LISTED_BLOCKS && gt_array_grow(&list->addresses, list->count, sizeof address);
    if (list->is_complete)
        list->addresses[list->count++] = address;
}

void gt_pools_clear(struct gt_ledger *ledger, const struct gt_event *event) {
    struct gt_blocks *blocks = &ledger->blocks;
    uint8_t pool = gt_event_pool(event);
    struct gt_handed_out *list = &ledger->pools.handed_out[pool];
    for (size_t i = 0; i < list->count; i++) {
        struct gt_block *block =
            gt_blocks_find_in_pool(blocks, GT_SPACE_TENSOR, pool, list->addresses[i]);
        if (block)
            gt_ledger_release(ledger, block);
    }
    if (!list->is_complete) {
        ledger->accounts.entries_scanned += blocks->capacity;
        for (size_t i = 0; i < blocks->capacity; i++)
            while (blocks->slots[i].space == GT_SPACE_TENSOR && blocks->slots[i].pool == pool)
                gt_ledger_release(ledger, &blocks->slots[i]);
    }
    free(list->addresses);
    *list = (struct gt_handed_out){.is_complete = true};
}

void gt_pools_deinit(struct gt_pools *pools) {
    for (size_t pool = 0; pool < GT_POOL_LIMIT; pool++)
        free(pools->handed_out[pool].addresses);
}
