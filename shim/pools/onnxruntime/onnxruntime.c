#include "shim/pools/onnxruntime/onnxruntime.h"

#include "shim/base/settings.h"
#include "shim/base/slots.h"
#include "shim/pools/onnxruntime/builds.h"
#include "shim/record/allocators.h"
#include "shim/record/call.h"

#include <errno.h>

enum { STATISTICS_WORDS = 32 }; // more than any release has

static const struct gt_arena_build *build;
static void *real_slots[GT_ARENA_SLOTS];

// A refusal is an exception, which finds its request here.
static __thread struct gt_allocation *open_allocation __attribute__((tls_model("initial-exec")));

struct statistics {
    int64_t words[STATISTICS_WORDS];
};

static struct statistics statistics_of(const void *arena) {
    struct statistics statistics = {0};
    ((void (*)(const void *, int64_t *))real_slots[GT_ARENA_STATISTICS])(arena, statistics.words);
    return statistics;
}

// With no limit set, it is SIZE_MAX.
static void learn_limit(const struct gt_allocation *allocation, const struct statistics *now) {
    gt_allocator_set_limit(allocation->allocator,
                           (uint64_t)GT_MAX(now->words[build->limit_word], 0));
}

static void record_refusal(void) {
    struct gt_allocation *allocation = open_allocation;
    open_allocation = NULL;
    if (!allocation || !gt_allocation_end(allocation))
        return;
    struct statistics now = statistics_of(allocation->object);
    learn_limit(allocation, &now);
    gt_allocation_record(allocation, NULL);
}

int gt_onnxruntime_unwound(int version, int actions);
GT_UNWIND_ROUTINE(gt_onnxruntime_unwound, record_refusal)

// A chunk that is less than twice too large is not split. Only the arena's counter tells, and only
// if no other thread came between.
static uint64_t chunk_size(uint64_t bytes, const struct statistics *before,
                           const struct statistics *after) {
    enum { SMALLEST_CHUNK = 256 };
    uint64_t rise =
        (uint64_t)(after->words[GT_ARENA_IN_USE_WORD] - before->words[GT_ARENA_IN_USE_WORD]);
    bool was_alone = after->words[GT_ARENA_COUNT_WORD] == before->words[GT_ARENA_COUNT_WORD] + 1;
    return was_alone && rise >= bytes && rise <= 2 * (bytes + SMALLEST_CHUNK) ? rise : bytes;
}

static __attribute__((noinline)) void *take(enum gt_arena_slot slot, void *arena, size_t bytes,
                                            void *stream, const struct gt_origin *origin) {
    GT_ON_UNWIND(gt_onnxruntime_unwound);
    struct gt_allocation allocation = {.pool_name = "ONNX Runtime",
                                       .object = arena,
                                       .request = {.bytes = bytes, .origin = origin}};
    struct statistics before = statistics_of(arena);
    open_allocation = &allocation;
    gt_allocation_begin();
    void *address = ((void *(*)(void *, size_t, void *))real_slots[slot])(arena, bytes, stream);
    open_allocation = NULL;
    if (!gt_allocation_end(&allocation) || !address)
        return address;
    struct statistics after = statistics_of(arena);
    learn_limit(&allocation, &after);
    allocation.request.bytes = chunk_size(bytes, &before, &after);
    gt_allocation_record(&allocation, address);
    return address;
}

static void *alloc(void *arena, size_t bytes) {
    struct gt_origin origin = GT_ORIGIN();
    return take(GT_ARENA_ALLOC, arena, bytes, NULL, &origin);
}

static void *alloc_on_stream(void *arena, size_t bytes, void *stream) {
    struct gt_origin origin = GT_ORIGIN();
    return take(GT_ARENA_ALLOC_ON_STREAM, arena, bytes, stream, &origin);
}

static void *reserve(void *arena, size_t bytes) {
    struct gt_origin origin = GT_ORIGIN();
    return take(GT_ARENA_RESERVE, arena, bytes, NULL, &origin);
}

static void give(void *arena, void *address) {
    gt_allocator_give(arena, address);
    ((void (*)(void *, void *))real_slots[GT_ARENA_FREE])(arena, address);
}

static void destroy_by(enum gt_arena_slot slot, void *arena) {
    struct gt_allocator *allocator = gt_allocator_of(arena);
    if (allocator)
        gt_allocator_close(allocator);
    ((void (*)(void *))real_slots[slot])(arena);
}

static void destroy(void *arena) {
    destroy_by(GT_ARENA_DESTROY, arena);
}

static void destroy_and_free(void *arena) {
    destroy_by(GT_ARENA_DESTROY_AND_FREE, arena);
}

static void enter(const struct gt_loaded *library) {
    const struct gt_arena_build *found = gt_arena_build_of(library);
    void **slots = found ? gt_slots_of_class(library, found->type_name) : NULL;
    if (!slots || !gt_slots_are_of_class(library, slots, GT_ARENA_SLOTS, found->type_name))
        return;
    build = found;
    memcpy(real_slots, slots, sizeof real_slots);
    static void *const values[GT_ARENA_SLOTS] = {
        [GT_ARENA_DESTROY] = (void *)destroy,
        [GT_ARENA_DESTROY_AND_FREE] = (void *)destroy_and_free,
        [GT_ARENA_ALLOC] = (void *)alloc,
        [GT_ARENA_ALLOC_ON_STREAM] = (void *)alloc_on_stream,
        [GT_ARENA_FREE] = (void *)give,
        [GT_ARENA_RESERVE] = (void *)reserve,
    };
    gt_swap_slots(library, slots, values, GT_ARENA_SLOTS);
}

// Only the first copy of the library is entered.
void gt_onnxruntime_provider_starts(P host, void *real) {
    static bool has_started;
    int saved_errno = errno;
    struct gt_loaded library;
    if (gt_settings()->swaps_slots && gt_loaded_at((uintptr_t)host, &library) &&
        !__atomic_exchange_n(&has_started, true, __ATOMIC_ACQ_REL))
        enter(&library);
    errno = saved_errno;
    ((void (*)(P))real)(host);
}
