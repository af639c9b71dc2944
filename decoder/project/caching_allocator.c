// It behaves as c10/cuda/CUDACachingAllocator.cpp does, with the sizes of
// c10/core/AllocatorConfig.h.
#include "decoder/project/caching_allocator.h"

#include "decoder/read/torch_blocks.h"
#include "decoder/util/list.h"
#include "decoder/util/numbers.h"

#include <string.h>

enum {
    SMALL_SEGMENT = 2 << 20,
    MEDIUM_SEGMENT = 20 << 20,
    SMALLEST_OWN_SEGMENT = 10 << 20, // from here a block gets a segment of its own size
    OWN_SEGMENT_UNIT = 2 << 20,
};
static const uint64_t expandable_addresses = 1ULL << 60;

enum state { IN_USE, IDLE, UNMAPPED };

struct block {
    struct block_pool *pool;
    struct block *previous, *next; // in its segment
    uint64_t address, size;
    enum state state;
};

struct sorted_blocks {
    struct block **items;
    size_t count, capacity;
};

// Streams share no memory, and small blocks share none with large ones.
struct block_pool {
    struct block_pool *next;
    struct sorted_blocks idle;     // by size, and then by address
    struct sorted_blocks unmapped; // by address
    uint64_t page_size;
    bool is_small;
};

static uint64_t round_up(uint64_t size, uint64_t unit) {
    return (size + unit - 1) / unit * unit;
}

static bool comes_before(const struct block *a, const struct block *b) {
    return a->state == IDLE && a->size != b->size ? a->size < b->size : a->address < b->address;
}

static size_t place_for(const struct sorted_blocks *blocks, const struct block *block) {
    size_t low = 0;
    for (size_t high = blocks->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (comes_before(blocks->items[middle], block))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_in_state(const struct block *block, enum state state) {
    return block && block->state == state;
}

// The part of an idle block that could go back to the device.
static uint64_t loose_bytes(const struct caching_allocator *allocator, const struct block *block) {
    uint64_t page = block->pool->page_size;
    if (block->state != IDLE)
        return 0;
    if (!allocator->is_expandable)
        return block->previous || block->next ? 0 : block->size;
    return minus((block->address + block->size) / page * page, round_up(block->address, page));
}

static struct sorted_blocks *list_of(const struct block *block) {
    return block->state == IDLE ? &block->pool->idle : &block->pool->unmapped;
}

// A block is changed only while it is on no list.
static void unlist(struct caching_allocator *allocator, struct block *block) {
    struct sorted_blocks *list = list_of(block);
    size_t at = place_for(list, block);
    memmove(&list->items[at], &list->items[at + 1], (--list->count - at) * sizeof(struct block *));
    allocator->work += list->count - at;
    allocator->pinned += loose_bytes(allocator, block);
}

static void discard(struct caching_allocator *allocator, struct block *block) {
    block->next = allocator->spare_blocks;
    allocator->spare_blocks = block;
}

static void absorb_next(struct caching_allocator *allocator, struct block *block) {
    struct block *next = block->next;
    block->size += next->size;
    block->next = next->next;
    if (block->next)
        block->next->previous = block;
    discard(allocator, next);
}

// Gives the block that it has become, with its neighbours of that state.
static struct block *enlist(struct caching_allocator *allocator, struct block *block,
                            enum state state) {
    block->state = state;
    if (is_in_state(block->next, state)) {
        unlist(allocator, block->next);
        absorb_next(allocator, block);
    }
    if (is_in_state(block->previous, state)) {
        block = block->previous;
        unlist(allocator, block);
        absorb_next(allocator, block);
    }
    struct sorted_blocks *list = list_of(block);
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        struct block **items = NEW_ARRAY(struct block *, list->capacity);
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    size_t at = place_for(list, block);
    memmove(&list->items[at + 1], &list->items[at], (list->count++ - at) * sizeof(struct block *));
    list->items[at] = block;
    allocator->work += list->count - at;
    allocator->pinned -= loose_bytes(allocator, block);
    return block;
}

static struct block *new_block(struct caching_allocator *allocator, struct block content) {
    struct block *block = allocator->spare_blocks ? allocator->spare_blocks : NEW(struct block);
    allocator->spare_blocks = block->next;
    *block = content;
    return block;
}

// Gives what lies past `size`, which is on no list yet.
static struct block *split(struct caching_allocator *allocator, struct block *block,
                           uint64_t size) {
    struct block *rest = new_block(allocator, (struct block){.pool = block->pool,
                                                             .previous = block,
                                                             .next = block->next,
                                                             .address = block->address + size,
                                                             .size = block->size - size});
    if (rest->next)
        rest->next->previous = rest;
    block->next = rest;
    block->size = size;
    return rest;
}

static bool reserve(struct caching_allocator *allocator, uint64_t size) {
    if (size > minus(allocator->room, allocator->reserved))
        return false;
    allocator->reserved += size;
    allocator->pinned += size;
    allocator->most_reserved = GT_MAX(allocator->most_reserved, allocator->reserved);
    return true;
}

static void release(struct caching_allocator *allocator, struct block *block) {
    uint64_t size = loose_bytes(allocator, block);
    unlist(allocator, block);
    allocator->reserved -= size;
    allocator->pinned -= size;
    if (!allocator->is_expandable) {
        discard(allocator, block);
        return;
    }
    uint64_t head = round_up(block->address, block->pool->page_size) - block->address;
    struct block *pages = head ? split(allocator, block, head) : block;
    struct block *tail = pages->size > size ? split(allocator, pages, size) : NULL;
    enlist(allocator, pages, UNMAPPED);
    if (head)
        enlist(allocator, block, IDLE);
    if (tail)
        enlist(allocator, tail, IDLE);
}

void allocator_empty_cache(struct caching_allocator *allocator) {
    for (struct block_pool *pool = allocator->first_pool; pool; pool = pool->next) {
        allocator->work += pool->idle.count + 1;
        // What is left of a block is smaller, and so is met again.
        for (size_t i = pool->idle.count; i-- > 0;)
            while (i < pool->idle.count && loose_bytes(allocator, pool->idle.items[i]))
                release(allocator, pool->idle.items[i]);
    }
}

static uint64_t size_with_growth(const struct block *block) {
    return block->size + (is_in_state(block->next, UNMAPPED) ? block->next->size : 0);
}

// The best fit, but a block that can grow is kept for later.
static struct block *find_idle(const struct block_pool *pool, uint64_t size) {
    const struct sorted_blocks *idle = &pool->idle;
    size_t at = place_for(idle, &(struct block){.size = size, .state = IDLE});
    while (at + 1 < idle->count &&
           size_with_growth(idle->items[at + 1]) < size_with_growth(idle->items[at]))
        at++;
    return at < idle->count ? idle->items[at] : NULL;
}

static struct block *add_segment(struct caching_allocator *allocator, struct block_pool *pool,
                                 uint64_t size) {
    uint64_t whole =
        size < SMALLEST_OWN_SEGMENT ? pool->page_size : round_up(size, OWN_SEGMENT_UNIT);
    if (!reserve(allocator, whole))
        return NULL;
    struct block segment = {.pool = pool, .address = allocator->next_address, .size = whole};
    allocator->next_address += whole;
    return enlist(allocator, new_block(allocator, segment), IDLE);
}

// Where the first row of idle and unmapped blocks that is long enough begins.
static struct block *find_addresses(struct caching_allocator *allocator,
                                    const struct block_pool *pool, uint64_t size) {
    EACH(hole, pool->unmapped) {
        struct block *first = is_in_state((*hole)->previous, IDLE) ? (*hole)->previous : *hole;
        uint64_t length = 0;
        for (const struct block *block = first; block && block->state != IN_USE && length < size;
             block = block->next, allocator->work++)
            length += block->size;
        if (length >= size)
            return first;
    }
    return NULL;
}

static struct block *expand(struct caching_allocator *allocator, struct block_pool *pool,
                            uint64_t size) {
    struct block *block = find_addresses(allocator, pool, size);
    while (block && (block->state == UNMAPPED || block->size < size)) {
        struct block *hole = block->state == UNMAPPED ? block : block->next;
        uint64_t lacking = hole == block ? size : size - block->size;
        uint64_t mapped = GT_MIN(hole->size, round_up(lacking, pool->page_size));
        if (!reserve(allocator, mapped))
            return NULL;
        unlist(allocator, hole);
        hole->state = IN_USE; // so that its rest does not join it again
        if (mapped < hole->size)
            enlist(allocator, split(allocator, hole, mapped), UNMAPPED);
        block = enlist(allocator, hole, IDLE);
    }
    return block;
}

static struct block *grow(struct caching_allocator *allocator, struct block_pool *pool,
                          uint64_t size) {
    return allocator->is_expandable ? expand(allocator, pool, size)
                                    : add_segment(allocator, pool, size);
}

static struct block_pool *pool_for(struct caching_allocator *allocator,
                                   struct allocator_request request, bool is_small) {
    uint64_t key = gt_hash_pair(request.stream, is_small);
    struct block_pool *pool = index_pointer(&allocator->pools, key);
    if (pool)
        return pool;
    pool = NEW(struct block_pool);
    *pool = (struct block_pool){.next = allocator->first_pool,
                                .page_size = is_small ? SMALL_SEGMENT : MEDIUM_SEGMENT,
                                .is_small = is_small};
    allocator->first_pool = pool;
    index_put(&allocator->pools, key, (uintptr_t)pool);
    if (allocator->is_expandable)
        enlist(allocator,
               new_block(allocator, (struct block){.pool = pool, .size = expandable_addresses}),
               UNMAPPED);
    return pool;
}

// The index has no way to remove a key, so that of a block that was given back is set to this.
static const struct block given_back;

bool allocator_take(struct caching_allocator *allocator, struct allocator_request request) {
    if (request.bytes > GT_MIN(allocator->room, expandable_addresses))
        return false;
    allocator_give(allocator, request.id);
    uint64_t size = round_up(GT_MAX(request.bytes, 1U), BLOCK_UNIT);
    struct block_pool *pool = pool_for(allocator, request, size <= LARGEST_SMALL_BLOCK);
    struct block *block = find_idle(pool, size);
    if (!block && !(block = grow(allocator, pool, size))) {
        allocator_empty_cache(allocator);
        block = grow(allocator, pool, size);
    }
    if (!block)
        return false;
    unlist(allocator, block);
    block->state = IN_USE;
    uint64_t rest = block->size - size;
    if (pool->is_small || allocator->is_expandable ? rest > 0 : rest > LARGEST_SMALL_BLOCK)
        enlist(allocator, split(allocator, block, size), IDLE);
    index_put(&allocator->blocks_in_use, request.id, (uintptr_t)block);
    return true;
}

void allocator_give(struct caching_allocator *allocator, uint64_t id) {
    struct block *block = index_pointer(&allocator->blocks_in_use, id);
    if (!block || block == &given_back)
        return;
    index_put(&allocator->blocks_in_use, id, (uintptr_t)&given_back);
    enlist(allocator, block, IDLE);
}

void allocator_set_graph_pools(struct caching_allocator *allocator, uint64_t bytes) {
    allocator->reserved += bytes - allocator->of_graphs;
    allocator->pinned += bytes - allocator->of_graphs;
    allocator->of_graphs = bytes;
    allocator->most_reserved = GT_MAX(allocator->most_reserved, allocator->reserved);
}
