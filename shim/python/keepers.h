// Finds what keeps each tensor alive. It needs the GIL, runs no Python code, and ends by a
// deadline.
#pragma once

#include "shim/base/system.h"

struct gt_keeper_search {
    uintptr_t exception; // that ends the program, or 0
    uint64_t deadline;   // by CLOCK_MONOTONIC
    // Told of each tensor with its KEEPER note, under no lock. Returns whether to go on.
    bool (*found)(uintptr_t tensor, uint32_t keeper, void *context);
    bool (*is_wanted)(uintptr_t tensor);
    bool (*stands_out)(uintptr_t buffer); // so it is named, and not taken for a part of its model
    void *context;
};

// Returns whether it got through all objects.
bool gt_python_find_keepers(const struct gt_keeper_search *search);
