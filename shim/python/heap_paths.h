// The way from a root to an object, as the Python expression that a person would write.
#pragma once

#include "shim/python/heap.h"

// Under the notes lock. A step that has no name is "…".
void gt_heap_expression(const struct gt_heap *heap, size_t node, char *out, size_t size);
// Whether the node is the dictionary of its parent's attributes, or of a model's parts.
bool gt_heap_holds_attributes(const struct gt_heap *heap, size_t node);
