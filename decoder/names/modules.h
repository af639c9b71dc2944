// What the modules of a model are called.
#pragma once

#include "decoder/read/trace.h"

// Its path, else its class; NULL for none. A path begins with its model's variable or class where
// it would be unclear alone: `model[6][1] GELU` in a bare Sequential, and `teacher.layers.3` beside
// a student.
const char *instance_name(const struct trace *trace, uint64_t instance);
