#include "shim/python/variables.h"

#include <string.h>

uintptr_t gt_python_code_type, gt_python_cell_type;

static inline bool runs_code(uintptr_t frame) {
    if (gt_python->minor >= 12 &&
        *(const uint8_t *)(frame + gt_python->frame_entry) >= GT_PY_FIRST_C_OWNER)
        return false;
    uintptr_t code = gt_python_code_of(frame);
    return code && gt_word_at(code + GT_PY_TYPE) == gt_python_code_type;
}

static inline uintptr_t first_with_code(uintptr_t frame) {
    while (frame && !runs_code(frame))
        frame = gt_word_at(frame + gt_python->frame_previous);
    return frame;
}

uintptr_t gt_python_top_frame(uintptr_t thread_state) {
    uintptr_t frame = thread_state ? gt_word_at(thread_state + gt_python->thread_frame) : 0;
    if (frame && gt_python->cframe_frame >= 0)
        frame = gt_word_at(frame + (uintptr_t)gt_python->cframe_frame);
    return first_with_code(frame);
}

uintptr_t gt_python_caller_of(uintptr_t frame) {
    return first_with_code(gt_word_at(frame + gt_python->frame_previous));
}

bool gt_python_frame_runs(uintptr_t frame, const char *name) {
    uintptr_t own = gt_word_at(gt_python_code_of(frame) + gt_python->code_name);
    size_t length = strlen(name);
    return gt_word_at(own + GT_PY_SIZE) == length &&
           gt_python_text_is_compact_ascii(gt_word_at(own + GT_PY_STRING_STATE)) &&
           memcmp((const void *)(own + gt_python->ascii_data), name, length) == 0;
}

// Before 3.11, cells and free variables have lists of their own, and follow the others.
enum { LISTS = 3 };

static uintptr_t names_of(uintptr_t frame, size_t list) {
    static const uint16_t offsets[LISTS] = {0, GT_PY_CODE_CELLS, GT_PY_CODE_FREE};
    return gt_word_at(gt_python_code_of(frame) +
                      (list ? offsets[list] : gt_python->code_variables));
}

size_t gt_python_local_count(uintptr_t frame) {
    size_t count = 0;
    for (size_t list = 0; list < (gt_python->minor < 11 ? LISTS : 1); list++)
        count += gt_word_at(names_of(frame, list) + GT_PY_SIZE);
    return count;
}

uintptr_t gt_python_local(uintptr_t frame, size_t position) {
    if (position >= gt_python_local_count(frame))
        return 0;
    uintptr_t value = gt_word_at(frame + gt_python->frame_locals + position * sizeof value) &
                      ~(uintptr_t)GT_PY_REFERENCE_TAGS;
    bool is_cell = value && gt_word_at(value + GT_PY_TYPE) == gt_python_cell_type;
    return is_cell ? gt_word_at(value + GT_PY_CELL_VALUE) : value;
}

uintptr_t gt_python_local_name(uintptr_t frame, size_t position) {
    size_t list = 0;
    for (; list + 1 < LISTS && position >= gt_word_at(names_of(frame, list) + GT_PY_SIZE); list++)
        position -= gt_word_at(names_of(frame, list) + GT_PY_SIZE);
    return gt_word_at(names_of(frame, list) + gt_python->tuple_items + position * sizeof frame);
}
