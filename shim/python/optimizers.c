#include "shim/python/optimizers.h"

#include "shim/base/lookup.h"
#include "shim/base/safe_read.h"
#include "shim/python/variables.h"

#include <stdio.h>
#include <string.h>

enum { FRAME_LIMIT = 64, WRAPPER_LIMIT = 4 };

static bool is_optimizer(uintptr_t object) {
    uintptr_t type = object ? gt_safe_word(object + GT_PY_TYPE) : 0;
    return type && gt_safe_word(type + GT_PY_TYPE_FLAGS) & GT_PY_FLAG_HEAP_TYPE &&
           gt_python_type_derives_from(type, "Optimizer");
}

static uintptr_t optimizer_among(struct gt_python_items items) {
    for (uintptr_t key, value; gt_python_next_item(&items, &key, &value);)
        if (is_optimizer(value))
            return value;
    return 0;
}

// The first variable is `self` in a trainer's methods.
static uintptr_t optimizer_in(uintptr_t frame) {
    for (size_t i = 0; i < gt_python_local_count(frame); i++)
        if (is_optimizer(gt_python_local(frame, i)))
            return gt_python_local(frame, i);
    if (gt_python_frame_runs(frame, "<module>"))
        return optimizer_among(gt_python_items_of(gt_python_globals_of(frame)));
    uintptr_t self = gt_python_local(frame, 0);
    return gt_python_has_flag(self, GT_PY_FLAG_HEAP_TYPE)
               ? optimizer_among(gt_python_attributes_of(self, gt_python_instance_dict(self)))
               : 0;
}

static bool is_nonzero_float(uintptr_t value) {
    char type[8] = "";
    gt_python_type_name(gt_safe_word(value + GT_PY_TYPE), type, sizeof type);
    return strcmp(type, "float") == 0 && gt_safe_word(value + GT_PY_FLOAT_VALUE);
}

static void add_options(uintptr_t defaults, char *out, size_t size) {
    static const char *const options[] = {"momentum", "amsgrad", "centered", "fused", "foreach"};
    uintptr_t yes = (uintptr_t)gt_lookup_global("_Py_TrueStruct");
    uintptr_t no = (uintptr_t)gt_lookup_global("_Py_FalseStruct");
    for (size_t i = 0; defaults && i < GT_COUNT(options); i++) {
        uintptr_t value = gt_python_item_named(gt_python_items_of(defaults), options[i]);
        size_t length = strlen(out);
        if (value && (value == yes || is_nonzero_float(value)))
            snprintf(out + length, size - length, " %s", options[i]);
        else if (value && value == no && strcmp(options[i], "foreach") == 0)
            snprintf(out + length, size - length, " one-by-one");
    }
}

bool gt_python_describe_optimizer(uintptr_t frame, char *out, size_t size) {
    uintptr_t optimizer = 0;
    for (int depth = 0; frame && !optimizer && depth < FRAME_LIMIT; depth++) {
        optimizer = optimizer_in(frame);
        frame = gt_python_caller_of(frame);
    }
    // Accelerate and others wrap it.
    for (int depth = 0; optimizer && depth < WRAPPER_LIMIT; depth++) {
        uintptr_t inner = gt_python_attribute(optimizer, "optimizer");
        optimizer = is_optimizer(inner) ? inner : optimizer;
    }
    if (!optimizer || !gt_python_type_name(gt_safe_word(optimizer + GT_PY_TYPE), out, size))
        return false;
    add_options(gt_python_attribute(optimizer, "defaults"), out, size);
    return true;
}
