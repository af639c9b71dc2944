#include "shim/pools/torch/keepers.h"

#include "format/facts.h"
#include "shim/base/lookup.h"
#include "shim/base/safe_read.h"
#include "shim/file/notes.h"
#include "shim/pools/torch/nodes.h"
#include "shim/pools/torch/tensor.h"
#include "shim/python/keepers.h"
#include "shim/python/module_parts.h"

#include <stdlib.h>

// Giving the memory back takes the rest of the two seconds that are promised.
static const uint64_t time_limit_ns = 1700000000;
enum { TENSOR_LIMIT = 100000, NODE_WORDS = 18, EDGE_LIMIT = 4096 };

struct recorder {
    struct gt_thread *thread;
    uint64_t deadline;
    size_t tensors;
    struct gt_map oldest_passes; // by node: of the graph in which it was first met, plus 1
    uintptr_t *met;              // the nodes of this graph
    size_t met_count;
};

static void meet(struct recorder *recorder, struct gt_node node, uint32_t *oldest) {
    uint64_t known = gt_map_get(&recorder->oldest_passes, node.address);
    *oldest = GT_MIN(*oldest, known ? (uint32_t)(known - 1) : node.pass);
    if (!known && gt_array_grow(&recorder->met, recorder->met_count, sizeof *recorder->met) &&
        gt_map_put(&recorder->oldest_passes, node.address, node.pass + 1ULL))
        recorder->met[recorder->met_count++] = node.address;
}

// A node's edges are its first vector: a beginning, an end, and the end of its room.
static void meet_earlier_nodes(struct recorder *recorder, uintptr_t node, uint32_t *oldest) {
    static uintptr_t edges[EDGE_LIMIT]; // the GIL guards it
    uintptr_t words[NODE_WORDS];
    if (!gt_safe_read(node, words, sizeof words))
        return;
    for (size_t i = 1; i + 2 < NODE_WORDS; i++) {
        size_t size = words[i + 1] - words[i];
        if (!size || size > sizeof edges || words[i + 2] - words[i + 1] > sizeof edges ||
            !gt_safe_read(words[i], edges, size))
            continue;
        for (size_t j = 0; j < size / sizeof *edges; j++) {
            struct gt_node earlier = gt_nodes_find_live(edges[j]);
            if (earlier.address)
                meet(recorder, earlier, oldest);
        }
        return;
    }
}

// A running total of losses is one tensor, whose graph reaches back through every step.
static uint32_t oldest_pass_behind(struct recorder *recorder, struct gt_node last) {
    uint32_t oldest = last.pass;
    recorder->met_count = 0;
    meet(recorder, last, &oldest);
    for (size_t i = 0;
         i < recorder->met_count && gt_clock(CLOCK_MONOTONIC_COARSE) < recorder->deadline; i++)
        meet_earlier_nodes(recorder, recorder->met[i], &oldest);
    for (size_t i = 0; i < recorder->met_count; i++)
        gt_map_slot_for(&recorder->oldest_passes, recorder->met[i])->value = oldest + 1ULL;
    return oldest;
}

static bool is_on_a_device(uintptr_t tensor) {
    return !gt_torch_describe(gt_impl_of_tensor(tensor)).is_on_host;
}

static bool is_large_or_has_graph(uintptr_t buffer) {
    enum { MANY_ELEMENTS = 1 << 22 };
    struct gt_torch_tensor tensor = gt_torch_describe(gt_impl_of_tensor(buffer));
    return gt_shape_elements(&tensor.shape) >= MANY_ELEMENTS ||
           gt_nodes_of_tensor(gt_impl_of_tensor(buffer)).address;
}

static bool record_tensor(uintptr_t tensor, uint32_t keeper, void *context) {
    struct recorder *recorder = context;
    struct gt_node last = gt_nodes_of_tensor(gt_impl_of_tensor(tensor));
    gt_notes_lock();
    uintptr_t data = gt_tensor_data(tensor);
    gt_notes_unlock();
    if (data)
        GT_EMIT(recorder->thread, .op = GT_OP_KEPT, .address = data, .object = keeper,
                .bytes = last.address ? oldest_pass_behind(recorder, last) : 0, .extra = last.pass,
                .stream = last.serial, .device = GT_DEVICE_UNKNOWN);
    return ++recorder->tensors < TENSOR_LIMIT;
}

// An event with no keeper begins the list.
void gt_torch_record_keepers(struct gt_thread *thread, uintptr_t exception) {
    if (!gt_lookup_anywhere("_ZN3c108GradMode10is_enabledEv"))
        return;
    struct recorder recorder = {.thread = thread,
                                .deadline = gt_clock(CLOCK_MONOTONIC_COARSE) + time_limit_ns};
    GT_EMIT(thread, .op = GT_OP_KEPT, .device = GT_DEVICE_UNKNOWN);
    bool is_whole =
        gt_python_find_keepers(&(struct gt_keeper_search){.exception = exception,
                                                          .deadline = recorder.deadline,
                                                          .found = record_tensor,
                                                          .is_wanted = is_on_a_device,
                                                          .stands_out = is_large_or_has_graph,
                                                          .context = &recorder});
    gt_fact(GT_FACT_KEEPERS, "%s", is_whole ? "all" : "some");
    gt_map_deinit(&recorder.oldest_passes);
    free(recorder.met);
}
