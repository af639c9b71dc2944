#include "shim/python/heap_cycles.h"

#include "shim/base/safe_read.h"

#include <stdlib.h>

enum { UNREACHED_LIMIT = 1000000 };

struct unreached {
    uintptr_t object;
    int64_t outside_references;
    bool is_in_use; // by native code, or through something that is
};

struct sweep {
    struct gt_heap *heap;
    struct unreached *items;
    size_t count;
    struct gt_map positions; // by object, plus 1
    size_t *to_visit;
    size_t to_visit_count;
};

// The collector's lists are circles, and the head of each is no object. What stands in the place of
// its type is the address of another link.
static bool is_object(struct gt_heap *heap, uintptr_t object) {
    static const uintptr_t is_a_type = 1UL << 31;
    uintptr_t type = gt_word_at(object + GT_PY_TYPE);
    if (gt_map_get(&heap->kinds, type))
        return true;
    uintptr_t metatype = gt_safe_word(type + GT_PY_TYPE);
    uintptr_t mro = gt_safe_word(type + GT_PY_TYPE_MRO);
    return gt_safe_word(metatype + GT_PY_TYPE_FLAGS) & is_a_type &&
           gt_safe_word(mro + gt_python->tuple_items) == type && gt_heap_kind_of(heap, object);
}

static uintptr_t next_in_list(uintptr_t object) {
    uintptr_t link = gt_word_at(object - GT_PY_COLLECTOR_HEADER) & ~(uintptr_t)GT_PY_REFERENCE_TAGS;
    return link ? link + GT_PY_COLLECTOR_HEADER : 0;
}

static void add(struct sweep *sweep, uintptr_t object) {
    if (sweep->count == UNREACHED_LIMIT ||
        !gt_array_grow(&sweep->items, sweep->count, sizeof *sweep->items) ||
        !gt_map_put(&sweep->positions, object, sweep->count + 1)) {
        sweep->heap->has_stopped = true;
        return;
    }
    // The high half of the count is flags in some versions.
    sweep->items[sweep->count++] =
        (struct unreached){.object = object, .outside_references = (uint32_t)gt_word_at(object)};
}

// Each run of unreached objects follows one that was reached.
static void list_unreached(struct sweep *sweep) {
    struct gt_heap *heap = sweep->heap;
    for (size_t i = 0; i < heap->count && !gt_heap_is_late(heap); i++)
        for (uintptr_t object = next_in_list(heap->nodes[i].object);
             object && !gt_map_get(&heap->positions, object) && !gt_heap_is_late(heap);
             object = next_in_list(object))
            if (is_object(heap, object))
                add(sweep, object);
}

static struct unreached *find(const struct sweep *sweep, uintptr_t object) {
    uint64_t position = gt_map_get(&sweep->positions, object);
    return position ? &sweep->items[position - 1] : NULL;
}

static int discount(uintptr_t object, void *context) {
    struct sweep *sweep = context;
    struct unreached *found = find(sweep, object);
    if (found)
        found->outside_references--;
    return gt_heap_is_late(sweep->heap);
}

static int mark_in_use(uintptr_t object, void *context) {
    struct sweep *sweep = context;
    struct unreached *found = find(sweep, object);
    if (found && !found->is_in_use) {
        found->is_in_use = true;
        sweep->to_visit[sweep->to_visit_count++] = (size_t)(found - sweep->items);
    }
    return gt_heap_is_late(sweep->heap);
}

static void find_those_in_use(struct sweep *sweep) {
    for (size_t i = 0; i < sweep->count && !gt_heap_is_late(sweep->heap); i++)
        gt_python_traverse(sweep->items[i].object, discount, sweep);
    for (size_t i = 0; i < sweep->count; i++)
        if (sweep->items[i].outside_references > 0)
            mark_in_use(sweep->items[i].object, sweep);
    while (sweep->to_visit_count && !gt_heap_is_late(sweep->heap))
        gt_python_traverse(sweep->items[sweep->to_visit[--sweep->to_visit_count]].object,
                           mark_in_use, sweep);
}

// A cycle is named after its first root, and an object of the program's own class says most.
static unsigned rank_of(struct gt_heap *heap, uintptr_t object) {
    enum gt_object_kind kind = gt_heap_kind_of(heap, object);
    if (kind == GT_OBJECT_TRACEBACK)
        return 2;
    if (kind == GT_OBJECT_TENSOR || kind == GT_OBJECT_COLLECTION)
        return kind == GT_OBJECT_TENSOR ? 5 : 4;
    if (!gt_python_has_flag(object, GT_PY_FLAG_HEAP_TYPE))
        return 3;
    return kind == GT_OBJECT_MODEL ? 1 : 0;
}

void gt_heap_add_cycles(struct gt_heap *heap) {
    enum { RANKS = 6 };
    struct sweep sweep = {.heap = heap};
    list_unreached(&sweep);
    sweep.to_visit = calloc(sweep.count + 1, sizeof *sweep.to_visit);
    heap->has_stopped |= !sweep.to_visit;
    if (!heap->has_stopped)
        find_those_in_use(&sweep);
    for (size_t i = 0; i < sweep.count; i++)
        if (sweep.items[i].is_in_use)
            gt_heap_close(heap, sweep.items[i].object);
    for (unsigned rank = 0; rank < RANKS; rank++) {
        for (size_t i = 0; i < sweep.count && !heap->has_stopped; i++) {
            if (rank_of(heap, sweep.items[i].object) != rank)
                continue;
            gt_heap_add_root(heap, sweep.items[i].object,
                             (struct gt_heap_root){.is_garbage = true});
            gt_heap_follow(heap);
        }
    }
    free(sweep.items);
    free(sweep.to_visit);
    gt_map_deinit(&sweep.positions);
}
