#include "decoder/project/geometry.h"

enum { MOST_SIDES = 3 };

// A subclass may have any name, but keeps that of its weight.
static enum layer_kind kind_of(const struct layer *layer, const char *class_name) {
    bool is_weight = strstr(either(layer->parameter, ""), "weight");
    if (layer->shape.count < 2 || !is_weight || strstr(class_name, "Norm"))
        return LAYER_OTHER;
    if (layer->shape.count > 2)
        return strstr(class_name, "Expert") ? LAYER_OTHER : LAYER_FILTER;
    return strstr(class_name, "Embedding") ? LAYER_TABLE : LAYER_PRODUCT;
}

static void set_widths(struct layer *layer) {
    const char *name = either(layer->class_name, "");
    const uint64_t *dimensions = layer->shape.dimensions;
    layer->resize = layer->resize_after = 1;
    layer->depth = 1;
    layer->kind = kind_of(layer, name);
    if (layer->kind == LAYER_OTHER)
        return;
    // Conv1D is GPT-2's linear layer.
    bool lies_across =
        layer->kind == LAYER_TABLE || strstr(name, "Transpose") || text_is(name, "Conv1D");
    layer->outputs = dimensions[lies_across];
    layer->inputs = layer->kind == LAYER_TABLE ? 0 : dimensions[!lies_across];
}

// That module itself, or else the last one before it that has a matrix.
static struct layer *layer_up_to(const struct model *model, uint64_t instance) {
    size_t low = 0;
    for (size_t high = model->layers.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (model->layers.items[middle].instance <= instance)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0)
        if (model->layers.items[low].instance == instance || has_matrix(&model->layers.items[low]))
            return &model->layers.items[low];
    return NULL;
}

// A setting that is one number holds for each side of the maps.
static double over_all_sides(const struct note *note, const struct layer *layer) {
    size_t sides =
        layer->kind == LAYER_FILTER ? GT_MIN(layer->shape.count - 2, (size_t)MOST_SIDES) : 1;
    double factor = 1;
    for (size_t i = 0; i < (note->geometry.sides ? 1 : sides); i++)
        factor *= (double)note->geometry.factor;
    return factor;
}

static void apply_own(struct layer *layer, const struct note *note) {
    bool is_transposed = strstr(either(layer->class_name, ""), "Transpose");
    uint64_t factor = note->geometry.factor;
    if (text_is(note->text, "stride")) {
        layer->resize =
            is_transposed ? over_all_sides(note, layer) : 1 / over_all_sides(note, layer);
    } else if (text_is(note->text, "groups")) {
        *(is_transposed ? &layer->outputs : &layer->inputs) *= factor;
    } else if (text_is(note->text, "hidden_size") || text_is(note->text, "bidirectional")) {
        layer->outputs = (layer->kind == LAYER_RECURRENT ? layer->outputs : 1) * factor;
        layer->inputs = 0;
        layer->kind = LAYER_RECURRENT;
    } else if (text_is(note->text, "num_layers")) {
        layer->depth = factor;
    }
}

void add_geometry(struct model *model, const struct trace *trace) {
    EACH(layer, model->layers) {
        set_widths(layer);
        if (layer > model->layers.items)
            layer[-1].is_normed = layer->shape.count == 1;
    }
    // A model that is built anew with other settings has the same instances, and the latest count.
    struct index applied = {0};
    for (size_t i = trace->notes.count; i-- > 0;) {
        const struct note *note = &trace->notes.items[i];
        if (note->kind != GT_NOTE_GEOMETRY)
            continue;
        uint64_t instance = note->geometry.instance;
        uint64_t key = gt_hash_bytes(instance, note->text, strlen(note->text));
        model->has_geometry = true;
        if (!note->geometry.factor || index_get(&applied, key))
            continue;
        index_put(&applied, key, 1);
        struct layer *layer = layer_up_to(model, instance);
        if (!layer || layer->model != note_of(trace, instance, GT_NOTE_INSTANCE)->instance.model)
            continue;
        if (layer->instance == instance)
            apply_own(layer, note);
        else if (text_is(note->text, "stride"))
            layer->resize_after /= over_all_sides(note, layer);
        else if (strstr(note->text, "scale_factor"))
            layer->resize_after *= over_all_sides(note, layer);
    }
}
