// Numbers the names, stacks and holders of a viewer, so that each is written once.
#pragma once

#include "decoder/attribute/holders.h"
#include "decoder/render/json.h"

struct catalogue {
    json_t *strings, *nodes, *parts;
    struct index string_numbers, frame_labels, node_numbers, stack_nodes, part_numbers;
};

struct catalogue catalogue_create(void);
uint64_t string_number(struct catalogue *catalogue, const char *string);
// The innermost frame's node, counted from 1; 0 for no stack.
uint64_t stack_node(struct catalogue *catalogue, const struct stack *stack);
uint64_t part_number(struct catalogue *catalogue, const struct holder *holder);

#define APPEND_NUMBERS(array, ...)                                                                 \
    append_numbers(array, (const int64_t[]){__VA_ARGS__},                                          \
                   GT_COUNT(((const int64_t[]){__VA_ARGS__})))
void append_numbers(json_t *array, const int64_t *numbers, size_t count);
