// The calling thread's Python frames, read without the GIL: a thread's own frames cannot change
// while it is inside a hook.
#pragma once

#include "shim/python/modules.h"

enum { GT_PYTHON_FRAMES = 256 };

struct gt_python_frame {
    uintptr_t code;
    uintptr_t module_type; // of `self`, where a function's name lacks its class
    int32_t offset;        // of the instruction, in bytes
    bool is_entry;         // the first frame of a call of the interpreter from C
};

struct gt_python_stack {
    uint64_t hash;
    size_t count;
    struct gt_python_frame frames[GT_PYTHON_FRAMES]; // innermost first
};

// Looks for an interpreter, and returns true the first time that it finds one that it can read.
// Uses the loader, so no lock may be held.
bool gt_python_find(void);
// The hash that a capture would give, which is quicker to get; 0 for no frames. The modules that
// are running are no part of it, so a model's layers share their stacks.
uint64_t gt_python_hash(struct gt_module_stack *modules);
void gt_python_capture(struct gt_python_stack *stack, struct gt_module_stack *modules);
// Tells one call in the source from another. Unlike the stack's hash, it stays the same while the
// interpreter specialises its code.
uint64_t gt_python_place(const struct gt_python_stack *stack);
int gt_python_line_of(const struct gt_python_frame *frame);
// The innermost, for variables.h; 0 if there is none.
uintptr_t gt_python_own_frame(void);
// Under the notes lock. Notes at most the innermost `depth` frames, on top of the note `caller`.
uint32_t gt_python_intern(const struct gt_python_stack *stack, size_t depth, uint32_t caller);
// Under the notes lock: the FUNCTION note of a code object that is alive.
uint32_t gt_python_function(uintptr_t code);
void gt_python_after_fork(void);
