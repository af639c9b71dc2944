#include "decoder/render/catalogue.h"

// Past each limit in turn, new stacks lose their plumbing, and then all but their innermost frame.
enum { NODES_WITH_PLUMBING = 120000, NODES_IN_FULL = 200000, LONGEST_NAME = 300 };
enum frame_kind { NATIVE, PYTHON, PLUMBING, FRAME_KINDS = 4 };

struct catalogue catalogue_create(void) {
    return (struct catalogue){json_array(), json_array(), json_array()};
}

void append_numbers(json_t *array, const int64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        require_memory(json_array_append_new(array, json_integer(numbers[i])) == 0);
}

uint64_t string_number(struct catalogue *catalogue, const char *string) {
    uint64_t key = text_key(string);
    if (!index_get(&catalogue->string_numbers, key)) {
        json_array_append_new(catalogue->strings, json_string(text_fit(string, LONGEST_NAME)));
        index_put(&catalogue->string_numbers, key, json_array_size(catalogue->strings));
    }
    return index_get(&catalogue->string_numbers, key) - 1;
}

static uint64_t label_of(struct catalogue *catalogue, struct frame *frame) {
    if (!index_get(&catalogue->frame_labels, (uintptr_t)frame))
        index_put(&catalogue->frame_labels, (uintptr_t)frame,
                  1 + string_number(catalogue, frame_text(frame, false)) * FRAME_KINDS +
                      (frame->is_python ? PYTHON : NATIVE) +
                      (frame_is_plumbing(frame) ? PLUMBING : 0));
    return index_get(&catalogue->frame_labels, (uintptr_t)frame) - 1;
}

static uint64_t child_node(struct catalogue *catalogue, uint64_t parent, uint64_t label) {
    uint64_t key = gt_hash_pair(parent, label);
    if (!index_get(&catalogue->node_numbers, key)) {
        uint64_t number = catalogue->node_numbers.map.count + 1;
        APPEND_NUMBERS(catalogue->nodes, (int64_t)(number - parent), (int64_t)label);
        index_put(&catalogue->node_numbers, key, number);
    }
    return index_get(&catalogue->node_numbers, key);
}

uint64_t stack_node(struct catalogue *catalogue, const struct stack *stack) {
    uint64_t node = index_get(&catalogue->stack_nodes, (uintptr_t)stack);
    if (node || !stack)
        return node;
    size_t nodes = catalogue->node_numbers.map.count;
    for (size_t i = stack->frames.count; i-- > 0;)
        if (nodes < NODES_WITH_PLUMBING || !frame_is_plumbing(stack->frames.items[i]))
            node = nodes < NODES_IN_FULL
                       ? child_node(catalogue, node, label_of(catalogue, stack->frames.items[i]))
                       : i + 1;
    if (node && nodes >= NODES_IN_FULL)
        node = child_node(catalogue, 0, label_of(catalogue, stack->frames.items[node - 1]));
    if (node)
        index_put(&catalogue->stack_nodes, (uintptr_t)stack, node);
    return node;
}

uint64_t part_number(struct catalogue *catalogue, const struct holder *holder) {
    uint64_t node = stack_node(catalogue, holder->origin.stack);
    uint64_t layer = string_number(catalogue, holder->name);
    uint64_t key = gt_hash_pair(node << 8 | holder->role, layer);
    if (!index_get(&catalogue->part_numbers, key)) {
        APPEND_NUMBERS(catalogue->parts, holder->role, (int64_t)layer,
                       (int64_t)string_number(catalogue, fold_layer(holder->name)), (int64_t)node);
        index_put(&catalogue->part_numbers, key, catalogue->part_numbers.map.count + 1);
    }
    return index_get(&catalogue->part_numbers, key) - 1;
}
