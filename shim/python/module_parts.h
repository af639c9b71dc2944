// What the shim knows of how torch.nn.Module and paddle.nn.Layer are built. Callers hold the notes
// lock.
#pragma once

#include "shim/python/objects.h"

struct gt_module_parts {
    uintptr_t module, type;
    uintptr_t attributes, children, parameters, buffers; // dictionaries, 0 for one that is missing
    // Where `attributes` keeps its values, and the word among them that points to `children`.
    uintptr_t storage, place_of_children;
};

bool gt_type_is_module(uintptr_t type);
// Paddle's or Keras's.
bool gt_type_is_layer(uintptr_t type);
bool gt_type_is_tensor(uintptr_t type);
struct gt_module_parts gt_module_parts_of(uintptr_t module);
// Wrappers such as FSDP's and torch.compile's are no part of the name that a user knows.
bool gt_child_is_wrapper(const char *name);
// Nor is a class that a compiler made up.
bool gt_class_is_generated(const char *name);
// One that computes a weight, as weight_norm's does, is called while its model is being built.
bool gt_module_makes_a_weight(uintptr_t module);
// This process's part of a sharded tensor, or else the tensor itself.
uintptr_t gt_shard_of_tensor(uintptr_t tensor);
// Of that shard. A guess: a wrong one costs nothing, since a label counts only where a live tensor
// starts.
uintptr_t gt_tensor_data(uintptr_t tensor);
// The two halves of that way.
uintptr_t gt_impl_of_tensor(uintptr_t tensor);
uintptr_t gt_data_of_impl(uintptr_t impl);
// The same guess for Paddle 2.6 to 3.3.
uintptr_t gt_paddle_tensor_data(uintptr_t tensor);
// Whether `part` is among the first few levels under `module`.
bool gt_module_contains(uintptr_t module, uintptr_t part);
bool gt_module_has_weights(uintptr_t module);
