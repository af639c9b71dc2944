#include "decoder/attribute/pools.h"

const struct rule *rule_of_unseen_pool(struct attribution *attribution,
                                       const struct gt_account *account) {
    uint64_t kind = account->key.kind;
    if (account->hosts_tensors || !gt_kind_is_device(kind) || kind == GT_MEMORY_POOL)
        return NULL;
    return origin_of(attribution, account->key.site)->pool;
}

const struct rule *rule_on_pool(const struct rule_set *rules, const char *name) {
    EACH(rule, rules->rules)
        if (text_is((*rule)->pool, name))
            return *rule;
    return NULL;
}

static pool_list seen_pools(const struct trace *trace, const struct gt_device_totals *totals) {
    pool_list pools = {0};
    for (uint64_t number = 0; totals && number < GT_POOL_LIMIT; number++) {
        const struct gt_pool_totals *own = &totals->pools[number];
        if (own->peak || own->limit)
            PUSH(pools, (struct pool){.name = either(pool_name(trace, number), "framework"),
                                      .is_seen = true,
                                      .number = number,
                                      .peak = own->peak,
                                      .limit = own->limit});
    }
    return pools;
}

static struct pool *numbered(pool_list pools, uint64_t number) {
    EACH(pool, pools)
        if (pool->is_seen && pool->number == number)
            return pool;
    return NULL;
}

static struct pool *unseen(pool_list *pools, const char *name) {
    EACH(pool, *pools)
        if (text_is(pool->name, name))
            return pool->is_seen ? NULL : pool; // the framework's own memory, beside its pool
    PUSH(*pools, (struct pool){.name = name});
    return &pools->items[pools->count - 1];
}

// A segment that no block has come to yet is a cache's by its rule, and there is one such cache.
static struct pool *cache_among(struct attribution *attribution, pool_list pools) {
    EACH(pool, pools)
        if (pool->is_seen && !rule_on_pool(&attribution->rules, pool->name))
            return pool;
    return NULL;
}

static struct pool *owner_of_segments(struct attribution *attribution, pool_list *pools,
                                      const struct gt_account *account) {
    uint64_t number = account->hosts_tensors - 1;
    const char *name =
        account->hosts_tensors ? pool_name(attribution->process->trace, number) : NULL;
    if (name && !numbered(*pools, number)) // it has handed out nothing yet
        PUSH(*pools, (struct pool){.name = name, .is_seen = true, .number = number});
    if (account->hosts_tensors && numbered(*pools, number))
        return numbered(*pools, number);
    if (!gt_kind_is_device(account->key.kind))
        return NULL;
    if (account->hosts_tensors || origin_of(attribution, account->key.site)->is_cache)
        return cache_among(attribution, *pools);
    const struct rule *rule = rule_of_unseen_pool(attribution, account);
    return rule ? unseen(pools, rule->pool) : NULL;
}

// The ledger gives a block of device memory to one pool, though several may share it.
static void claim_shared_memory(pool_list pools, struct pool *guest) {
    EACH(host, pools) {
        uint64_t lacking = minus(guest->in_use, guest->reserved);
        if (lacking && host->is_seen && minus(host->reserved, host->in_use) >= lacking) {
            host->reserved -= lacking;
            guest->reserved += lacking;
        }
    }
}

pool_list pools_of(struct attribution *attribution, const struct gt_snapshot *snapshot) {
    const struct gt_accounts *accounts = accounts_of(attribution->process);
    pool_list pools = seen_pools(attribution->process->trace, accounts->devices[snapshot->device]);
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct gt_account *account = &accounts->items[snapshot->holdings[i].account];
        uint64_t bytes = snapshot->holdings[i].bytes;
        bool has_blocks =
            account->key.kind == GT_MEMORY_TENSOR && !(account->key.flags & GT_ACCOUNT_UNBACKED);
        struct pool *pool = has_blocks ? numbered(pools, account->key.pool) : NULL;
        if (pool)
            pool->in_use += bytes;
        if (!(pool = owner_of_segments(attribution, &pools, account)))
            continue;
        pool->reserved += bytes;
        if (origin_of(attribution, account->key.site)->role == ROLE_ACTIVATIONS)
            pool->for_activations += bytes;
        if (GT_MIN(account->largest_block, bytes) > pool->largest_segment) {
            pool->largest_segment = GT_MIN(account->largest_block, bytes);
            pool->site = (uint32_t)account->key.site;
        }
    }
    EACH(pool, pools)
        claim_shared_memory(pools, pool);
    return pools;
}
