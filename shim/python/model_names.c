#include "shim/python/model_names.h"

#include "shim/base/safe_read.h"
#include "shim/python/module_parts.h"
#include "shim/python/variables.h"

#include <string.h>

enum { FRAME_LIMIT = 256 };

static uintptr_t self_of(uintptr_t frame) {
    bool has_arguments =
        *(const int32_t *)(gt_python_code_of(frame) + gt_python->code_arguments) > 0;
    char name[16] = "";
    if (has_arguments)
        gt_python_text(gt_python_local_name(frame, 0), name, sizeof name);
    return strcmp(name, "self") == 0 ? gt_python_local(frame, 0) : 0;
}

uintptr_t gt_python_outermost_owner(uintptr_t thread_state) {
    uintptr_t owner = 0;
    size_t depth = 0;
    for (uintptr_t frame = gt_python_top_frame(thread_state); frame && depth++ < FRAME_LIMIT;
         frame = gt_python_caller_of(frame)) {
        uintptr_t self = self_of(frame);
        if (self && !gt_python_frame_runs(frame, "__init__") &&
            gt_type_is_module(gt_word_at(self + GT_PY_TYPE)))
            owner = self;
    }
    return owner;
}

static bool is_around(uintptr_t value, uintptr_t part) {
    uintptr_t type = gt_safe_word(value + GT_PY_TYPE);
    return gt_safe_word(type + GT_PY_TYPE_FLAGS) & GT_PY_FLAG_HEAP_TYPE &&
           gt_type_is_module(type) && gt_module_contains(value, part);
}

// An outer frame's takes the place of an inner one's.
uintptr_t gt_python_model_around(uintptr_t thread_state, uintptr_t part) {
    uintptr_t model = 0;
    size_t depth = 0;
    for (uintptr_t frame = gt_python_top_frame(thread_state); frame && depth++ < FRAME_LIMIT;
         frame = gt_python_caller_of(frame)) {
        for (size_t i = 0; i < gt_python_local_count(frame); i++)
            if (is_around(gt_python_local(frame, i), part))
                model = gt_python_local(frame, i);
        struct gt_python_items globals = gt_python_items_of(
            gt_python_frame_runs(frame, "<module>") ? gt_python_globals_of(frame) : 0);
        for (uintptr_t key, value; gt_python_next_item(&globals, &key, &value);)
            if (is_around(value, part))
                model = value;
    }
    return model;
}

// A notebook also keeps each result under a name such as `_7`.
static bool take_name(uintptr_t key, char *out, size_t size) {
    char name[64];
    if (!key || !gt_python_text(key, name, GT_MIN(size, sizeof name)) || name[0] == '_' ||
        strcmp(name, "self") == 0)
        return false;
    memcpy(out, name, strlen(name) + 1);
    return true;
}

static void find_in_frame(uintptr_t frame, uintptr_t module, char *out, size_t size) {
    for (size_t i = 0; i < gt_python_local_count(frame); i++)
        if (gt_python_local(frame, i) == module &&
            take_name(gt_python_local_name(frame, i), out, size))
            return;
    uintptr_t self = self_of(frame);
    struct gt_python_items items = {0};
    if (self)
        items = gt_python_attributes_of(self, gt_python_instance_dict(self));
    else if (gt_python_frame_runs(frame, "<module>"))
        items = gt_python_items_of(gt_python_globals_of(frame));
    take_name(gt_python_key_of_value(items, module), out, size);
}

// An outer frame's name takes the place of an inner one's.
void gt_python_variable_of(uintptr_t thread_state, uintptr_t module, char *out, size_t size) {
    out[0] = 0;
    size_t depth = 0;
    for (uintptr_t frame = gt_python_top_frame(thread_state); frame && depth++ < FRAME_LIMIT;
         frame = gt_python_caller_of(frame))
        find_in_frame(frame, module, out, size);
}
