// Tables of virtual functions, in a library that exports neither them nor their functions.
#pragma once

#include "shim/base/loader.h"

// The first address of `bytes` in the module's constant data, or 0.
uintptr_t gt_find_constant(const struct gt_loaded *module, const void *bytes, size_t size);
// The slots of the class with this mangled name, found through its type information; or NULL.
void **gt_slots_of_class(const struct gt_loaded *module, const char *type_name);
// Whether the slots lie in the module's relocated constants, and their type has this name.
bool gt_slots_are_of_class(const struct gt_loaded *module, void *const *slots, size_t count,
                           const char *type_name);
// Stores those of `values` that are not NULL, or none if their pages cannot be written.
bool gt_swap_slots(const struct gt_loaded *module, void **slots, void *const *values, size_t count);
