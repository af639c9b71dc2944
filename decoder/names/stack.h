// A site as one stack, with Python's frames in the place of the interpreter's.
#pragma once

#include "decoder/read/trace.h"

struct frame {
    const char *function; // NULL in stripped code
    const char *file;
    const char *library; // a path; empty for Python
    uint64_t line, offset, module;
    const char *result; // what a line of compiled code is for, or NULL
    bool is_python;
    bool is_compiled;    // a Python frame that torch.compile wrote
    bool is_interpreter; // a native frame that only runs Python
};

struct scope {
    enum gt_scope_kind kind;
    const char *name;
};

// A neural-network module that was running.
struct running_module {
    const char *name; // as it is shown
    const char *class_name;
    const char *path; // or NULL
};

// The lists are innermost first.
struct stack {
    LIST(struct frame *) frames;
    LIST(struct scope) scopes;
    LIST(struct running_module) modules; // from version 2, only the one that says most
    bool is_of_backward;                 // its outer Python frames are those of the forward pass
};

struct stack *stack_of(const struct trace *trace, uint64_t site);
struct scope scope_of(const struct trace *trace, uint64_t id);
// The function that one NATIVE note lies in, or NULL.
const struct frame *function_at(const struct trace *trace, uint64_t native);
const struct source_place *symbol_at(const struct trace *trace, uint64_t module, uint64_t offset);
// What the module was built for, if it has next to no GPU code for `architecture`; else NULL.
const struct gt_targets *unusable_code_of(struct trace *trace, uint64_t module,
                                          unsigned architecture);

// "LayerNorm::run", or "libfoo.so+0x1a2b" in stripped code.
const char *frame_name(const struct frame *frame);
// The name with the file and line, or the library. `in_full` keeps whole paths.
const char *frame_text(const struct frame *frame, bool in_full);
const char *kernel_name(const struct trace *trace, uint64_t kernel);
