#include "shim/python/model_calls.h"

#include "shim/base/lookup.h"
#include "shim/base/safe_read.h"
#include "shim/python/frames.h"
#include "shim/python/module_parts.h"
#include "shim/python/variables.h"

#include <string.h>

static const char call_name[] = "_call_impl";
enum { POSITIONAL = 1, KEYWORDS = 2 }; // its locals, after `self`
enum { ARGUMENTS_LOOKED_AT = 16, CLASS_DEPTH = 4 };

uintptr_t gt_python_outermost_call(void) {
    uintptr_t frame = gt_python_own_frame();
    if (!frame || !gt_python_frame_runs(frame, call_name))
        return 0;
    for (uintptr_t outer = frame; (outer = gt_python_caller_of(outer));)
        if (gt_python_frame_runs(outer, call_name))
            return 0;
    return frame;
}

static bool is_tensor(uintptr_t object) {
    return gt_type_is_tensor(gt_safe_word(object + GT_PY_TYPE));
}

static void offer(struct gt_python_arguments *arguments, uintptr_t value, bool may_be_tuple) {
    if (arguments->tensor_count == GT_COUNT(arguments->tensors))
        return;
    if (is_tensor(value)) {
        arguments->tensors[arguments->tensor_count++] = value;
        arguments->first_tensor = arguments->first_tensor ? arguments->first_tensor : value;
    }
    size_t count = may_be_tuple && gt_python_has_flag(value, GT_PY_FLAG_TUPLE)
                       ? gt_word_at(value + GT_PY_SIZE)
                       : 0;
    for (size_t i = 0; i < GT_MIN(count, GT_COUNT(arguments->tensors)); i++)
        offer(arguments, gt_word_at(value + gt_python->tuple_items + i * sizeof value), false);
}

static bool names_a_cache(const char *name) {
    return strcmp(name, "past_key_values") == 0 || strcmp(name, "kv_cache") == 0;
}

struct gt_python_arguments gt_python_arguments_of_call(uintptr_t frame) {
    struct gt_python_arguments arguments = {0};
    uintptr_t tuple = gt_python_local(frame, POSITIONAL);
    size_t count = gt_python_has_flag(tuple, GT_PY_FLAG_TUPLE) ? gt_word_at(tuple + GT_PY_SIZE) : 0;
    for (size_t i = 0; i < GT_MIN(count, (size_t)ARGUMENTS_LOOKED_AT); i++)
        offer(&arguments, gt_word_at(tuple + gt_python->tuple_items + i * sizeof tuple), true);

    uintptr_t dict = gt_python_local(frame, KEYWORDS);
    struct gt_python_items items =
        gt_python_items_of(gt_python_has_flag(dict, GT_PY_FLAG_DICT) ? dict : 0);
    for (uintptr_t key, value;
         items.next < ARGUMENTS_LOOKED_AT && gt_python_next_item(&items, &key, &value);) {
        char name[24];
        gt_python_text(key, name, sizeof name);
        // transformers passes these in no fixed order.
        if ((strcmp(name, "input_ids") == 0 || strcmp(name, "decoder_input_ids") == 0) &&
            is_tensor(value))
            arguments.first_tensor = value;
        offer(&arguments, value, true);
        arguments.is_generating |= names_a_cache(name);
        if (strcmp(name, "labels") == 0 && is_tensor(value))
            arguments.labels = value;
    }
    while (!arguments.is_generating && (frame = gt_python_caller_of(frame)))
        arguments.is_generating = gt_python_frame_runs(frame, "generate");
    return arguments;
}

bool gt_python_is_evaluating(uintptr_t module) {
    static uintptr_t no;
    if (!no)
        no = (uintptr_t)gt_lookup_global("_Py_FalseStruct");
    return no && gt_python_attribute(module, "training") == no;
}

// The first optimizer of a class marks the class's `step` (Optimizer._patch_step_function).
static bool has_made_one(uintptr_t type, unsigned depth) {
    uintptr_t step =
        gt_python_item_named(gt_python_items_of(gt_safe_word(type + GT_PY_TYPE_DICT)), "step");
    if (step && gt_python_attribute(step, "hooked"))
        return true;
    struct gt_python_items subclasses =
        gt_python_items_of(gt_safe_word(type + GT_PY_TYPE_SUBCLASSES));
    for (uintptr_t key, weak; depth && gt_python_next_item(&subclasses, &key, &weak);)
        if (has_made_one(gt_safe_word(weak + GT_PY_WEAK_REFERENT), depth - 1))
            return true;
    return false;
}

bool gt_python_has_optimizer(uintptr_t frame) {
    uintptr_t torch =
        gt_python_item_named(gt_python_items_of(gt_python_globals_of(frame)), "torch");
    uintptr_t base = gt_python_attribute(gt_python_attribute(torch, "optim"), "Optimizer");
    return base && has_made_one(base, CLASS_DEPTH);
}

bool gt_python_is_in_optimizer(void) {
    for (uintptr_t frame = gt_python_own_frame(); frame; frame = gt_python_caller_of(frame)) {
        char file[1024];
        if (gt_python_frame_runs(frame, "wrapper") &&
            gt_python_text(gt_word_at(gt_python_code_of(frame) + gt_python->code_file), file,
                           sizeof file) &&
            strstr(file, "/optim/optimizer.py"))
            return true;
    }
    return false;
}
