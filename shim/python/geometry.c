#include "shim/python/geometry.h"

#include "shim/base/lookup.h"
#include "shim/base/safe_read.h"
#include "shim/file/notes.h"

#include <string.h>

enum { MOST_SIDES = 3, LARGEST_FACTOR = 1 << 16 };

// A class's name is one read, and an attribute many. So only likely classes are searched.
static const struct {
    const char *in_class, *attributes[3];
} settings[] = {
    {"Conv", {"stride", "groups"}},
    {"Pool", {"stride"}},
    {"Upsampl", {"scale_factor"}},
    {"PixelShuffle", {"upscale_factor"}},
    {"LSTM", {"hidden_size", "num_layers", "bidirectional"}},
    {"GRU", {"hidden_size", "num_layers", "bidirectional"}},
    {"RNN", {"hidden_size", "num_layers", "bidirectional"}},
};

// True doubles. 1 for anything but a number of a likely size.
static uint64_t factor_in(uintptr_t object) {
    static uintptr_t yes;
    if (!yes)
        yes = (uintptr_t)gt_lookup_global("_Py_TrueStruct");
    char type[8] = "";
    uint32_t digit = 1;
    double real = object == yes ? 2 : 1;
    gt_python_type_name(gt_safe_word(object + GT_PY_TYPE), type, sizeof type);
    if (strcmp(type, "int") == 0 && gt_safe_read(object + GT_PY_INT_DIGITS, &digit, sizeof digit))
        real = digit;
    else if (strcmp(type, "float") == 0)
        gt_safe_read(object + GT_PY_FLOAT_VALUE, &real, sizeof real);
    return real >= 1 && real <= LARGEST_FACTOR ? (uint64_t)real : 1;
}

static void note_setting(const struct gt_module_parts *parts, uint32_t instance, const char *name) {
    uintptr_t value =
        gt_python_item_named(gt_python_attributes_of(parts->module, parts->attributes), name);
    if (!value)
        return;
    uintptr_t flags = gt_safe_word(gt_safe_word(value + GT_PY_TYPE) + GT_PY_TYPE_FLAGS);
    bool is_tuple = flags & GT_PY_FLAG_TUPLE;
    size_t sides = is_tuple ? GT_MIN(gt_safe_word(value + GT_PY_SIZE), (size_t)MOST_SIDES) : 0;
    uint64_t factor = is_tuple ? 1 : factor_in(value);
    for (size_t i = 0; i < sides; i++)
        factor *= factor_in(gt_safe_word(value + gt_python->tuple_items + i * sizeof value));
    if (factor > 1)
        GT_INTERN(.kind = GT_NOTE_GEOMETRY, GT_NUMBERS(instance, factor, sides),
                  .texts = {gt_text_of(name)});
}

void gt_python_note_geometry(const struct gt_module_parts *parts, uint32_t instance) {
    char class_name[64] = "";
    gt_python_type_name(parts->type, class_name, sizeof class_name);
    for (size_t i = 0; i < GT_COUNT(settings); i++) {
        // A block may keep a copy of the stride of the layer inside it.
        if (!strstr(class_name, settings[i].in_class) || gt_python_items_of(parts->children).count)
            continue;
        for (size_t k = 0; k < GT_COUNT(settings[i].attributes) && settings[i].attributes[k]; k++)
            note_setting(parts, instance, settings[i].attributes[k]);
    }
}
