// What the program calls a model, from this thread's frames. Under the notes lock.
#pragma once

#include "shim/base/system.h"

// The outermost module that has a method running, such as an autoencoder in its `decode`; or 0.
uintptr_t gt_python_outermost_owner(uintptr_t thread_state);
// A module in a variable that has `part` in it, as in `model.encoder(x)`; or 0. It is slow.
uintptr_t gt_python_model_around(uintptr_t thread_state, uintptr_t part);
// The variable or attribute that holds the module, nearest to the script first; else "".
void gt_python_variable_of(uintptr_t thread_state, uintptr_t module, char *out, size_t size);
