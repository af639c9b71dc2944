// Allocators of a program's own, which report through gputrace.h.
#include "c10.h"
#include "case.h"
#include "gpusim_runtime.h"

#include <gputrace.h>

// It hands out one segment from front to back.
struct quarry {
    gputrace_pool *pool;
    char *base;
    size_t size, used;
};

static struct quarry open_in(const char *name, char *base, size_t size) {
    struct quarry quarry = {.pool = gputrace_pool_open(name, 0), .base = base, .size = size};
    gputrace_pool_limit(quarry.pool, size);
    gputrace_pool_segment(quarry.pool, base, size);
    return quarry;
}

static KEPT struct quarry open_on_device(const char *name, size_t size) {
    void *base;
    REQUIRE(cudaMalloc(&base, size) == 0);
    return open_in(name, base, size);
}

static KEPT char *carve(struct quarry *quarry, size_t bytes) {
    if (bytes > quarry->size - quarry->used) {
        gputrace_pool_refusal(quarry->pool, bytes);
        return NULL;
    }
    char *block = quarry->base + quarry->used;
    quarry->used += bytes;
    gputrace_pool_take(quarry->pool, block, bytes);
    return block;
}

static KEPT char *make_table(struct quarry *quarry, size_t bytes) {
    return carve(quarry, bytes);
}

static KEPT char *make_index(struct quarry *quarry, size_t bytes) {
    return carve(quarry, bytes);
}

static KEPT char *make_result(struct quarry *quarry, size_t bytes) {
    return carve(quarry, bytes);
}

// SIZE TABLE RESULT, in MiB
CASE(join) {
    struct quarry quarry = open_on_device("quarry", number(0) * MIB);
    make_table(&quarry, number(1) * MIB);
    gputrace_pool_give(quarry.pool, make_index(&quarry, MIB));
    return !make_result(&quarry, number(2) * MIB);
}

CASE(pieces) {
    struct quarry quarry = open_on_device("quarry", 7 * GIB);
    for (int pair = 0; pair < 7; pair++) {
        make_table(&quarry, 24 * MIB);
        gputrace_pool_give(quarry.pool, make_index(&quarry, 1000 * MIB));
    }
    return !make_result(&quarry, 2 * GIB);
}

// The second is full, and the first's idle memory is of no use to it.
CASE(neighbours) {
    struct quarry quarries[2];
    for (int i = 0; i < 2; i++)
        quarries[i] = open_on_device(i ? "second" : "first", i ? 2 * GIB : 5 * GIB);
    make_index(&quarries[0], MIB);
    make_table(&quarries[1], 2000 * MIB);
    return !make_result(&quarries[1], GIB);
}

// Two pools share one block, and the second is full.
CASE(halves) {
    char *base;
    REQUIRE(cudaMalloc((void **)&base, 4 * GIB) == 0);
    struct quarry first = open_in("first", base, 2 * GIB);
    struct quarry second = open_in("second", base + 2 * GIB, 2 * GIB);
    make_index(&first, 100 * MIB);
    make_table(&second, 2000 * MIB);
    return !make_result(&second, 200 * MIB);
}

// One block is cut into very many segments.
CASE(slabs) {
    enum { SLABS = 10000, BLOCKS = 16, BLOCK = 16 << 10 };
    struct quarry quarry = open_on_device("slabs", 4 * GIB);
    for (int i = 0; i < SLABS * BLOCKS; i++) {
        if (i % BLOCKS == 0)
            gputrace_pool_segment(quarry.pool, quarry.base + quarry.used, (size_t)BLOCKS * BLOCK);
        make_table(&quarry, BLOCK);
    }
    return 0;
}

// ROUNDS: a pool inside a tensor of PyTorch's pool, which is cleared after each round.
CASE(nested) {
    char *segment;
    REQUIRE(cudaMalloc((void **)&segment, GIB) == 0);
    report_tensor(segment, 100 * MIB, 0, 0, CUDA_DEVICE_0);
    report_tensor(segment + 100 * MIB, 600 * MIB, 0, 0, CUDA_DEVICE_0);
    struct quarry inner = open_in("inner", segment + 101 * MIB, 599 * MIB);
    make_table(&inner, 250 * MIB);
    make_index(&inner, 50 * MIB);
    for (unsigned long round = 0; round < number(0); round++) {
        gputrace_pool_clear(inner.pool);
        inner.used = 0;
        make_result(&inner, (1 + round * 7919 % 199) * MIB);
    }
    gputrace_pool_clear(inner.pool);
    inner.used = 0;
    make_result(&inner, 200 * MIB);
    return 0;
}

CASE(sessions) {
    for (int session = 0; session < 1000; session++) {
        struct quarry quarry = open_on_device("session", 64 * MIB);
        REQUIRE(quarry.pool);
        make_table(&quarry, 10 * MIB);
        gputrace_pool_close(quarry.pool);
        cudaFree(quarry.base);
    }
    return 0;
}

CASE(too_many) {
    int opened = 0;
    for (int pool = 0; pool < 300; pool++) {
        struct quarry quarry = open_on_device(NULL, 2 * MIB);
        make_table(&quarry, MIB);
        opened += quarry.pool != NULL;
    }
    printf("%d\n", opened);
    return 0;
}
