#include "decoder/project/geometry.h"

enum { MOST_SIDES = 3 };

static void set_widths(struct layer *layer) {
    const char *name = either(layer->class_name, "");
    const uint64_t *dimensions = layer->shape.dimensions;
    layer->resize = layer->resize_after = 1;
    layer->depth = 1;
    if (layer->shape.count > 2 && strstr(name, "Conv"))
        layer->kind = LAYER_FILTER;
    else if (layer->shape.count == 2 && strstr(name, "Embedding"))
        layer->kind = LAYER_TABLE;
    else if (layer->shape.count == 2 &&
             (strstr(name, "Linear") || text_is(name, "Conv1D") || strstr(name, "Multihead")))
        layer->kind = LAYER_PRODUCT;
    else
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
        layer->kind = LAYER_RECURRENT;
        layer->outputs = GT_MAX(layer->outputs, (uint64_t)1) * factor;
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
    EACH(note, trace->notes) {
        if (note->kind != GT_NOTE_GEOMETRY || !note->geometry.factor)
            continue;
        uint64_t instance = note->geometry.instance;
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
