// A model of PyTorch's caching allocator with its default sizes, on one device, in the arena.
#pragma once

#include "decoder/util/index.h"

struct caching_allocator {
    bool is_expandable;
    uint64_t room; // that its segments may take
    uint64_t reserved, most_reserved;
    // What it could not give back to the device: all that is reserved, less whole idle segments
    // and pages.
    uint64_t pinned;
    uint64_t of_graphs; // among both; their private pools are not modelled
    uint64_t work;      // entries that it has looked at or moved

    struct index pools, blocks_in_use;
    struct block_pool *first_pool;
    struct block *spare_blocks;
    uint64_t next_address;
};

struct allocator_request {
    uint64_t id; // by which it is given back
    uint64_t bytes, stream;
};

// Returns false if there is no room, even after all idle memory has been given back.
bool allocator_take(struct caching_allocator *allocator, struct allocator_request request);
void allocator_give(struct caching_allocator *allocator, uint64_t id);
void allocator_set_graph_pools(struct caching_allocator *allocator, uint64_t bytes);
void allocator_empty_cache(struct caching_allocator *allocator);
