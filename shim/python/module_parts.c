#include "shim/python/module_parts.h"
#include "shim/base/safe_read.h"

#include <string.h>

enum part { OTHER_ATTRIBUTE, CHILDREN, PARAMETERS, BUFFERS, PART_COUNT };

bool gt_type_is_layer(uintptr_t type) {
    return gt_python_type_derives_from(type, "Layer");
}

bool gt_type_is_module(uintptr_t type) {
    return gt_python_type_derives_from(type, "Module") || gt_type_is_layer(type);
}

bool gt_type_is_tensor(uintptr_t type) {
    return gt_safe_word(type + GT_PY_TYPE_FLAGS) & GT_PY_FLAG_HEAP_TYPE &&
           gt_python_type_derives_from(type, "Tensor");
}

static enum part part_named(uintptr_t key) {
    char name[24];
    gt_python_text(key, name, sizeof name);
    if (strcmp(name, "_modules") == 0 || strcmp(name, "_sub_layers") == 0)
        return CHILDREN;
    if (strcmp(name, "_parameters") == 0)
        return PARAMETERS;
    return strcmp(name, "_buffers") == 0 ? BUFFERS : OTHER_ATTRIBUTE;
}

static bool has_all(const struct gt_module_parts *parts) {
    return parts->children && parts->parameters && parts->buffers;
}

static void set_part(struct gt_module_parts *parts, enum part part, uintptr_t value,
                     const struct gt_python_items *items) {
    if (part == CHILDREN) {
        parts->children = value;
        parts->storage = items->storage;
        parts->place_of_children = gt_python_place_of_value(items);
    } else if (part == PARAMETERS) {
        parts->parameters = value;
    } else if (part == BUFFERS) {
        parts->buffers = value;
    }
}

// Python keeps one copy of each attribute's name, so the keys that served for the last module spare
// reading the text of every key. The children decide a path, and their key is read all the same.
static bool find_by_known_keys(struct gt_module_parts *parts, const uintptr_t *keys) {
    struct gt_python_items items = gt_python_attributes_of(parts->module, parts->attributes);
    for (uintptr_t key, value; !has_all(parts) && gt_python_next_item(&items, &key, &value);)
        for (enum part part = CHILDREN; part < PART_COUNT; part++)
            if (key == keys[part])
                set_part(parts, part, value, &items);
    return has_all(parts) && part_named(keys[CHILDREN]) == CHILDREN;
}

static void find_by_names(struct gt_module_parts *parts, uintptr_t *keys) {
    struct gt_python_items items = gt_python_attributes_of(parts->module, parts->attributes);
    for (uintptr_t key, value; !has_all(parts) && gt_python_next_item(&items, &key, &value);) {
        enum part part = part_named(key);
        keys[part] = key;
        set_part(parts, part, value, &items);
    }
}

struct gt_module_parts gt_module_parts_of(uintptr_t module) {
    static uintptr_t keys[PART_COUNT];
    struct gt_module_parts parts = {.module = module,
                                    .type = gt_safe_word(module + GT_PY_TYPE),
                                    .attributes = gt_python_instance_dict(module)};
    struct gt_module_parts guess = parts;
    if (find_by_known_keys(&guess, keys))
        return guess;
    find_by_names(&parts, keys);
    return parts;
}

bool gt_child_is_wrapper(const char *name) {
    return strcmp(name, "_orig_mod") == 0 || strcmp(name, "_fsdp_wrapped_module") == 0 ||
           strcmp(name, "_checkpoint_wrapped_module") == 0;
}

bool gt_class_is_generated(const char *name) {
    return strncmp(name, "GraphModule", strlen("GraphModule")) == 0;
}

bool gt_module_makes_a_weight(uintptr_t module) {
    char name[24] = "";
    gt_python_type_name(gt_safe_word(module + GT_PY_TYPE), name, sizeof name);
    return strcmp(name, "ParametrizationList") == 0;
}

// A Python tensor, its TensorImpl and its StorageImpl each begin with 16 bytes of header; older
// releases have a flag or a count before the pointer that follows.
static uintptr_t first_pointer(uintptr_t object) {
    enum { HEADER_BYTES = 16, LOWEST_POINTER = 1 << 20 };
    uintptr_t words[2];
    if (!gt_safe_read(object + HEADER_BYTES, words, sizeof words))
        return 0;
    return words[0] < LOWEST_POINTER ? words[1] : words[0];
}

uintptr_t gt_impl_of_tensor(uintptr_t tensor) {
    return tensor ? first_pointer(tensor) : 0;
}

uintptr_t gt_data_of_impl(uintptr_t impl) {
    return first_pointer(first_pointer(impl));
}

uintptr_t gt_shard_of_tensor(uintptr_t tensor) {
    char type[16];
    gt_python_type_name(gt_safe_word(tensor + GT_PY_TYPE), type, sizeof type);
    return strcmp(type, "DTensor") == 0 ? gt_python_slot(tensor, "_local_tensor") : tensor;
}

uintptr_t gt_tensor_data(uintptr_t tensor) {
    return gt_data_of_impl(gt_impl_of_tensor(gt_shard_of_tensor(tensor)));
}

// The object points to a DenseTensor, that to its Allocation, and that to the data.
uintptr_t gt_paddle_tensor_data(uintptr_t tensor) {
    enum { TO_TENSOR = 16, TO_ALLOCATION = 224, TO_DATA = 8 };
    return gt_safe_word(gt_safe_word(gt_safe_word(tensor + TO_TENSOR) + TO_ALLOCATION) + TO_DATA);
}

static bool finds_weights(uintptr_t module, unsigned *looks_left) {
    struct gt_module_parts parts = gt_module_parts_of(module);
    struct gt_python_items children = gt_python_items_of(parts.children);
    if (gt_python_items_of(parts.parameters).count || !--*looks_left)
        return true;
    for (uintptr_t key, child; gt_python_next_item(&children, &key, &child);)
        if (finds_weights(child, looks_left))
            return true;
    return false;
}

bool gt_module_has_weights(uintptr_t module) {
    unsigned looks_left = 32; // so large a tree is taken to have some
    return finds_weights(module, &looks_left);
}

static bool finds_part(uintptr_t module, uintptr_t part, unsigned depth, unsigned *looks_left) {
    struct gt_python_items children = gt_python_items_of(gt_module_parts_of(module).children);
    for (uintptr_t key, child; *looks_left && gt_python_next_item(&children, &key, &child);) {
        --*looks_left;
        if (child == part || (depth > 1 && finds_part(child, part, depth - 1, looks_left)))
            return true;
    }
    return false;
}

bool gt_module_contains(uintptr_t module, uintptr_t part) {
    enum { DEPTH = 3 };
    unsigned looks_left = 1024;
    return finds_part(module, part, DEPTH, &looks_left);
}
