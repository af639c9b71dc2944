// Finds the objects that only each other keep alive, as the garbage collector would.
#pragma once

#include "shim/python/heap.h"

// Adds them as roots and follows them. The heap must have been searched from all other roots.
void gt_heap_add_cycles(struct gt_heap *heap);
