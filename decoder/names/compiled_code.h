// The Python files that torch.compile generates. A comment before each kernel lists the variables
// of the original code that it computes, which is all that is left of the model's names.
#pragma once

#include "decoder/read/trace.h"

bool is_compiled_code(const char *file);
// What the memory that a line takes is for, such as "logits"; or NULL. `function` is a note's id.
const char *result_of_compiled_line(const struct trace *trace, uint64_t function, uint64_t line);
