// The releases of ONNX Runtime whose arena was tested, each known by the commit that it names.
// Before 1.23 most blocks are taken by a function that is not virtual.
#pragma once

#include "shim/base/dynamic.h"

// What all of them have in common: the first slots of the class, and the first of its statistics.
enum gt_arena_slot {
    GT_ARENA_DESTROY,
    GT_ARENA_DESTROY_AND_FREE,
    GT_ARENA_ALLOC,
    GT_ARENA_ALLOC_ON_STREAM = 4,
    GT_ARENA_FREE,
    GT_ARENA_RESERVE,
    GT_ARENA_STATISTICS,
    GT_ARENA_SLOTS,
};
enum { GT_ARENA_COUNT_WORD = 0, GT_ARENA_IN_USE_WORD = 4 };

struct gt_arena_build {
    const char *commit;
    const char *type_name;
    unsigned limit_word; // of its statistics
};

// NULL for any other build.
const struct gt_arena_build *gt_arena_build_of(const struct gt_loaded *library);
