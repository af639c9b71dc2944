#include "shim/pools/torch/training.h"

#include "format/facts.h"
#include "shim/base/lookup.h"
#include "shim/base/safe_read.h"
#include "shim/file/notes.h"
#include "shim/pools/torch/tensor.h"
#include "shim/python/model_calls.h"
#include "shim/python/module_parts.h"
#include "shim/python/optimizers.h"

#include <inttypes.h>
#include <string.h>

enum { MODELS_SURVEYED = 8, MODULES_SURVEYED = 4096, DEPTH_LIMIT = 24, DESCRIPTION_SIZE = 128 };

static struct {
    uintptr_t models[MODELS_SURVEYED];
    unsigned model_count, modules;
    uint64_t trained_bytes;
    bool is_partial;
    bool (*requires_grad)(uintptr_t tensor);
} survey;

void gt_torch_training_after_fork(void) {
    memset(&survey, 0, sizeof survey);
}

static void add_parameter(uintptr_t parameter) {
    struct gt_torch_tensor shard =
        gt_torch_describe(gt_impl_of_tensor(gt_shard_of_tensor(parameter)));
    uintptr_t whole = gt_impl_of_tensor(parameter);
    // Only what has been read as a tensor is handed to PyTorch, which then reads one flag of it.
    if (!shard.is_on_host && gt_torch_describe(whole).shape.type && survey.requires_grad(whole))
        survey.trained_bytes += gt_shape_elements(&shard.shape) * shard.element_bytes;
}

// TorchScript has wrappers in place of these dictionaries, so its weights are not counted.
static struct gt_python_items items_if_dict(uintptr_t object) {
    uintptr_t type = object ? gt_safe_word(object + GT_PY_TYPE) : 0;
    bool is_dict = type && gt_safe_word(type + GT_PY_TYPE_FLAGS) & GT_PY_FLAG_DICT;
    survey.is_partial |= object && !is_dict;
    return gt_python_items_of(is_dict ? object : 0);
}

static void add_module(uintptr_t module, unsigned depth) {
    struct gt_module_parts parts = gt_module_parts_of(module);
    struct gt_python_items items = items_if_dict(parts.parameters);
    for (uintptr_t key, parameter; gt_python_next_item(&items, &key, &parameter);)
        if (gt_type_is_tensor(gt_safe_word(parameter + GT_PY_TYPE)))
            add_parameter(parameter);
    items = items_if_dict(depth < DEPTH_LIMIT ? parts.children : 0);
    for (uintptr_t key, child;
         gt_python_next_item(&items, &key, &child) && survey.modules++ < MODULES_SURVEYED;)
        add_module(child, depth + 1);
}

static bool is_new_model(uintptr_t module) {
    for (unsigned i = 0; i < survey.model_count; i++)
        if (survey.models[i] == module)
            return false;
    return survey.model_count < MODELS_SURVEYED;
}

static void add_model(uintptr_t frame, uintptr_t module) {
    survey.models[survey.model_count++] = module;
    survey.requires_grad =
        (bool (*)(uintptr_t))gt_lookup_anywhere("_ZNK3c1010TensorImpl13requires_gradEv");
    if (!survey.requires_grad)
        return;
    add_module(module, 0);
    if (!survey.is_partial && survey.modules < MODULES_SURVEYED && gt_torch_knows_layout())
        gt_fact(GT_FACT_TRAINED_BYTES, "%" PRIu64, survey.trained_bytes);
    char description[DESCRIPTION_SIZE] = "?";
    if (gt_python_describe_optimizer(frame, description, sizeof description) ||
        gt_python_has_optimizer(frame))
        gt_fact(GT_FACT_OPTIMIZER, "%s", description);
}

void gt_torch_survey_training(uintptr_t frame, uintptr_t module) {
    if (!is_new_model(module))
        return;
    gt_notes_lock();
    add_model(frame, module);
    gt_notes_unlock();
}
