// The variables of frames that hold still: a thread's own, or any while the GIL is held. A frame is
// the interpreter's own record, which from 3.11 is not a frame object.
#pragma once

#include "shim/python/objects.h"

// These pass over frames that run no Python code, and give 0 at the end.
uintptr_t gt_python_top_frame(uintptr_t thread_state);
uintptr_t gt_python_caller_of(uintptr_t frame);

static inline uintptr_t gt_python_code_of(uintptr_t frame) {
    return gt_word_at(frame + gt_python->frame_code) & ~(uintptr_t)GT_PY_REFERENCE_TAGS;
}

static inline uintptr_t gt_python_globals_of(uintptr_t frame) {
    return gt_word_at(frame + gt_python->frame_globals);
}

// `name` is ASCII.
bool gt_python_frame_runs(uintptr_t frame, const char *name);
size_t gt_python_local_count(uintptr_t frame);
// 0 for a variable that has no value.
uintptr_t gt_python_local(uintptr_t frame, size_t position);
uintptr_t gt_python_local_name(uintptr_t frame, size_t position);

// The interpreter's own types, which gt_python_find sets.
extern uintptr_t gt_python_code_type, gt_python_cell_type;
