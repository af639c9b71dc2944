// A tensor's keeper is the first thing on the way to it that a person would name: a collection of
// several, a model, an exception, or else the tensor's own variable.
#include "shim/python/keepers.h"

#include "base/secrets.h"
#include "shim/file/notes.h"
#include "shim/python/frames.h"
#include "shim/python/heap_paths.h"
#include "shim/python/heap_roots.h"
#include "shim/python/module_parts.h"

#include <stdlib.h>
#include <string.h>

enum { EXPRESSION_SIZE = 256, TYPE_SIZE = 128, KEEPER_LIMIT = 2048, RECORD_FIELDS = 8 };

// What is known of a node that leads to a tensor.
struct branch {
    uint32_t members; // children that lead to one
    uint32_t keeper;  // the node that speaks for all below, plus 1; or 0
    uint32_t note;
    bool is_tensor, leads_to_tensor, has_weights, has_traceback;
};

// A sharded tensor already stands for the one inside it.
static bool is_shard_of_parent(const struct gt_heap *heap, const struct gt_heap_node *node) {
    if (node->parent == GT_NO_PARENT || heap->nodes[node->parent].kind != GT_OBJECT_TENSOR)
        return false;
    gt_notes_lock();
    bool is_shard = gt_shard_of_tensor(heap->nodes[node->parent].object) == node->object;
    gt_notes_unlock();
    return is_shard;
}

// Counts from the leaves up.
static void find_branches(struct gt_heap *heap, struct branch *branches,
                          const struct gt_keeper_search *search, uint64_t deadline) {
    for (size_t i = heap->count; i-- > 0;) {
        struct gt_heap_node *node = &heap->nodes[i];
        struct branch *branch = &branches[i];
        if (node->kind == GT_OBJECT_TENSOR && !node->is_closed &&
            gt_clock(CLOCK_MONOTONIC_COARSE) < deadline && search->is_wanted(node->object) &&
            !is_shard_of_parent(heap, node)) {
            branch->leads_to_tensor = branch->is_tensor = true;
            node->is_part_of_model &= !node->is_buffer || !search->stands_out(node->object);
            branch->has_weights |= node->is_part_of_model;
        }
        branch->has_traceback |= node->kind == GT_OBJECT_TRACEBACK;
        if (!branch->leads_to_tensor || node->parent == GT_NO_PARENT)
            continue;
        struct branch *parent = &branches[node->parent];
        parent->members++;
        parent->leads_to_tensor = true;
        parent->has_weights |= branch->has_weights;
        parent->has_traceback |= branch->has_traceback;
    }
}

// A small dictionary of names is a record, and a notebook's results are told one by one.
static bool has_named_members(const struct gt_heap *heap, size_t node,
                              const struct branch *branch) {
    const struct gt_heap_node *own = &heap->nodes[node];
    if (!gt_python_has_flag(own->object, GT_PY_FLAG_DICT))
        return false;
    char name[TYPE_SIZE] = "";
    if (own->parent == GT_NO_PARENT)
        gt_heap_expression(heap, node, name, sizeof name);
    struct gt_python_items items = gt_python_items_of(own->object);
    uintptr_t key = 0;
    uintptr_t value;
    gt_python_next_item(&items, &key, &value);
    return gt_heap_holds_attributes(heap, node) ||
           (branch->members <= RECORD_FIELDS &&
            (gt_python_has_flag(key, GT_PY_FLAG_TEXT) || strcmp(name, "Out") == 0));
}

static bool speaks_for_all_below(const struct gt_heap *heap, size_t node,
                                 const struct branch *branch) {
    switch (heap->nodes[node].kind) {
    case GT_OBJECT_TENSOR:
    case GT_OBJECT_TRACEBACK:
        return true;
    case GT_OBJECT_COLLECTION:
        return branch->members > 1 && !has_named_members(heap, node, branch);
    default:
        return false;
    }
}

// A model speaks only for its weights, so that a list among its attributes is named.
static uint32_t keeper_of(const struct gt_heap *heap, const struct branch *branches, size_t node) {
    const struct gt_heap_node *own = &heap->nodes[node];
    uint32_t above = own->parent == GT_NO_PARENT ? 0 : branches[own->parent].keeper;
    bool is_beside_weights =
        above && heap->nodes[above - 1].kind == GT_OBJECT_MODEL && !own->is_part_of_model;
    if (above && !is_beside_weights)
        return above;
    return own->kind == GT_OBJECT_MODEL || speaks_for_all_below(heap, node, &branches[node])
               ? (uint32_t)node + 1
               : 0;
}

static enum gt_keeper_kind kind_of(const struct gt_heap *heap, size_t node,
                                   const struct branch *branch) {
    if (heap->roots[heap->nodes[node].root].is_garbage)
        return GT_KEEPER_CYCLE;
    if (branch->has_traceback)
        return GT_KEEPER_TRACEBACK;
    if (branch->has_weights && heap->nodes[node].kind != GT_OBJECT_TENSOR)
        return GT_KEEPER_MODEL;
    return heap->nodes[node].kind == GT_OBJECT_TENSOR ? GT_KEEPER_TENSOR : GT_KEEPER_COLLECTION;
}

// Cycles that are alike get one note, and so are one keeper.
static uint32_t note_keeper(const struct gt_heap *heap, size_t node, const struct branch *branch) {
    const struct gt_heap_node *own = &heap->nodes[node];
    enum gt_keeper_kind kind = kind_of(heap, node, branch);
    char expression[EXPRESSION_SIZE];
    char clean[EXPRESSION_SIZE];
    char type[TYPE_SIZE] = "";
    gt_heap_expression(heap, node, expression, sizeof expression);
    gt_copy_without_secrets(expression, strlen(expression), clean, sizeof clean);
    if (kind != GT_KEEPER_CYCLE)
        gt_python_type_name(gt_word_at(own->object + GT_PY_TYPE), type, sizeof type);
    uintptr_t code = heap->roots[own->root].code;
    bool has_members = own->kind == GT_OBJECT_COLLECTION && kind != GT_KEEPER_CYCLE;
    return GT_INTERN(.kind = GT_NOTE_KEEPER,
                     GT_NUMBERS(kind, has_members ? branch->members : 0,
                                code ? gt_python_function(code) : 0),
                     .texts = {gt_text_of(clean), gt_text_of(type)});
}

static bool tell_of_tensors(const struct gt_heap *heap, struct branch *branches,
                            const struct gt_keeper_search *search) {
    size_t keepers = 0;
    for (size_t i = 0; i < heap->count; i++) {
        if (!branches[i].leads_to_tensor)
            continue;
        gt_notes_lock();
        uint32_t keeper = branches[i].keeper = keeper_of(heap, branches, i);
        struct branch *speaker = branches[i].is_tensor ? &branches[keeper - 1] : NULL;
        if (speaker && !speaker->note && keepers++ < KEEPER_LIMIT)
            speaker->note = note_keeper(heap, keeper - 1, speaker);
        gt_notes_unlock();
        if (gt_clock(CLOCK_MONOTONIC_COARSE) > search->deadline ||
            (speaker && speaker->note &&
             !search->found(heap->nodes[i].object, speaker->note, search->context)))
            return false;
    }
    return keepers <= KEEPER_LIMIT;
}

// The search gets half of the time, so that what it has found by then can still be told.
bool gt_python_find_keepers(const struct gt_keeper_search *search) {
    uint64_t now = gt_clock(CLOCK_MONOTONIC_COARSE);
    uint64_t quarter = search->deadline > now ? (search->deadline - now) / 4 : 0;
    struct gt_heap heap = {.deadline = now + 2 * quarter};
    gt_heap_search(&heap, search->exception);
    struct branch *branches = calloc(heap.count + 1, sizeof *branches);
    if (branches)
        find_branches(&heap, branches, search, now + 3 * quarter);
    bool is_whole = branches && tell_of_tensors(&heap, branches, search) && !heap.has_stopped;
    free(branches);
    gt_heap_deinit(&heap);
    return is_whole;
}
