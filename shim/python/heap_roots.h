// Searches the heap from the program's variables, in the order in which a person would look: the
// program's own frames and script, then libraries, and last what nothing leads to.
#pragma once

#include "shim/python/heap.h"

// `exception` is the one that ends the program, whose frames count as running; or 0.
void gt_heap_search(struct gt_heap *heap, uintptr_t exception);
