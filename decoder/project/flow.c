// Layers are taken to run in the order in which the model lists them, each on the result of the one
// before it. Their widths tell where that is not so.
#include "decoder/project/flow.h"

enum {
    BRANCH_LENGTH = 8, // in layers
    HEAD_LENGTH = 4,
    LONGEST_WAY_DOWN = 512,
    STEPS_OF_A_DECODER = 3,
    USUAL_TEXT = 128, // tokens, where a model takes a text beside its main input
    MERGED_PATCHES = 4,
    KEYS_SHARE = 8,
};

struct flow {
    const struct survey *survey;
    double batch;
    const struct share *first_widest, *last_filter; // NULL if there are no filters
    bool narrows_again;                             // as a decoder of images does
    bool pools_unseen; // by a function, or by one module that is called again and again

    const struct share *before; // the latest layer on the main path
    double rows;                // that it hands on
    uint64_t widest;            // of the filters so far
};

static bool is_filter(const struct share *share) {
    return share->layer->kind == LAYER_FILTER;
}

static bool enlarges(const struct layer *layer) {
    return layer->resize > 1 || layer->resize_after > 1;
}

static bool widens(const struct layer *layer, uint64_t widest) {
    return widest && 2 * layer->outputs >= 3 * widest;
}

// Networks halve the sides of their maps about as often as they double their channels. Filters that
// see one position at a time have nothing to gain by it.
static bool pools_unseen(const struct survey *survey) {
    size_t widenings = 0;
    size_t reductions = 0;
    uint64_t widest = 0;
    EACH(share, survey->shares) {
        const struct layer *layer = share->layer;
        reductions += (size_t)(layer->resize < 1) + (layer->resize_after < 1);
        if (!is_filter(share))
            continue;
        widenings += widens(layer, widest) && dimension_from_end(layer->shape, 1) > 1 &&
                     layer->resize_after <= 1;
        widest = GT_MAX(widest, layer->outputs);
    }
    return reductions < 2 && widenings > reductions;
}

static bool is_bottleneck(const struct flow *flow, const struct share *share) {
    for (const struct share *later = share + 1; later <= flow->last_filter && later <= share + 2;
         later++)
        if (is_filter(later) && later->layer->outputs > share->layer->outputs)
            return true;
    return false;
}

// As a decoder does. A head narrows at once.
static bool narrows_by_steps(const struct flow *flow) {
    const struct survey *survey = flow->survey;
    uint64_t narrowest = flow->first_widest->layer->outputs;
    size_t steps = 0;
    for (const struct share *share = flow->first_widest; share <= flow->last_filter; share++) {
        if (is_filter(share) && share->layer->outputs < narrowest && !is_bottleneck(flow, share)) {
            narrowest = share->layer->outputs;
            steps++;
        }
    }
    return steps >= STEPS_OF_A_DECODER && narrowest == flow->last_filter->layer->outputs &&
           survey->shares.items[survey->shares.count - 1].layer->kind != LAYER_PRODUCT;
}

static struct flow flow_in(const struct survey *survey) {
    struct flow flow = {.survey = survey, .pools_unseen = pools_unseen(survey)};
    flow.batch = survey->input.count ? (double)survey->input.dimensions[0] : 1;
    EACH(share, survey->shares) {
        if (!is_filter(share))
            continue;
        if (!flow.first_widest || share->layer->outputs > flow.first_widest->layer->outputs)
            flow.first_widest = share;
        flow.last_filter = share;
    }
    flow.narrows_again = flow.last_filter && narrows_by_steps(&flow);
    return flow;
}

static double rows_of_input(struct shape input, const struct layer *first) {
    if (holds_tokens(input) || input.count < 2)
        return (double)elements_of(input);
    uint64_t width = first->kind == LAYER_FILTER ? first->inputs : dimension_from_end(input, 1);
    return (double)elements_of(input) / (double)GT_MAX(width, (uint64_t)1);
}

static double handed_on_by(const struct flow *flow, const struct share *share) {
    return share->rows * (flow->pools_unseen ? GT_MAX(share->layer->resize_after, 1.0)
                                             : share->layer->resize_after);
}

// A shortcut, or another branch, takes what an earlier layer took or gave. 0 if it does not.
static double rows_of_branch(const struct flow *flow, const struct share *share) {
    const struct share *first = flow->survey->shares.items;
    for (const struct share *earlier = flow->before + 1;
         earlier-- > first && flow->before - earlier < BRANCH_LENGTH;) {
        if (earlier->rows <= flow->batch || enlarges(earlier->layer))
            return 0;
        if (earlier->layer->outputs == share->layer->inputs)
            return handed_on_by(flow, earlier);
        if (earlier->layer->inputs == share->layer->inputs)
            return earlier->rows_in;
    }
    return 0;
}

static bool is_in_head_of_filters(const struct flow *flow, const struct share *share) {
    const struct share *end = flow->survey->shares.items + flow->survey->shares.count;
    if (!flow->last_filter || share <= flow->last_filter ||
        end - flow->last_filter > HEAD_LENGTH + 1)
        return false;
    for (const struct share *later = flow->last_filter + 1; later < end; later++)
        if (later->layer->kind != LAYER_PRODUCT)
            return false;
    return true;
}

// A text beside images or sound, whose shape is not recorded.
static bool begins_second_input(const struct flow *flow, const struct share *share) {
    const struct layer *table = share->layer;
    if (table->kind != LAYER_TABLE || share->has_run || holds_tokens(flow->survey->input))
        return false;
    bool has_fewer_positions =
        strstr(table->name, "pos") && flow->batch * (double)table->shape.dimensions[0] < flow->rows;
    return is_table_of_tokens(flow->survey->model, table) || has_fewer_positions;
}

static bool begins_decoder(const struct flow *flow, const struct share *share) {
    return flow->survey->model->label_length && flow->before &&
           strstr(flow->before->layer->name, "encoder") &&
           !strstr(flow->before->layer->name, "decoder") && strstr(share->layer->name, "decoder.");
}

static double rows_into(const struct flow *flow, const struct share *share) {
    const struct layer *layer = share->layer;
    struct shape input = flow->survey->input;
    // The second term is for the keys and values that it makes of the encoder's result.
    if (begins_decoder(flow, share))
        return flow->batch * (double)flow->survey->model->label_length + flow->rows / KEYS_SHARE;
    if (begins_second_input(flow, share))
        return flow->batch * (double)GT_MIN(layer->shape.dimensions[0], (uint64_t)USUAL_TEXT);
    if (is_table_of_tokens(flow->survey->model, layer))
        return rows_of_input(input, layer);
    if (!flow->before ||
        (is_filter(share) && input.count > 3 && layer->inputs == input.dimensions[1]))
        return rows_of_input(input, layer);
    if (is_in_head_of_filters(flow, share))
        return flow->batch;
    uint64_t given = flow->before->layer->outputs;
    if (!flow->last_filter || !layer->inputs || layer->inputs == given)
        return flow->rows;
    bool merges_patches = layer->inputs == MERGED_PATCHES * given && layer->outputs == 2 * given;
    bool flattens = is_filter(flow->before) && layer->inputs > given && layer->inputs % given == 0;
    if (!is_filter(share) && merges_patches)
        return flow->rows / MERGED_PATCHES;
    double of_branch = rows_of_branch(flow, share);
    if (of_branch)
        return of_branch;
    return !is_filter(share) && flattens ? flow->rows * (double)given / (double)layer->inputs
                                         : flow->rows;
}

// A U-Net's way up mirrors its way down, however it lists its layers and enlarges its maps.
static double rows_of_mirror(const struct flow *flow, const struct share *share) {
    const struct share *first = flow->survey->shares.items;
    const struct share *nearest = NULL;
    double least_ratio = 0;
    for (const struct share *down = first;
         down <= flow->first_widest && down - first < LONGEST_WAY_DOWN; down++) {
        double ratio = (double)down->layer->outputs / (double)share->layer->outputs;
        ratio = GT_MAX(ratio, 1 / ratio);
        if (is_filter(down) && (!nearest || ratio < least_ratio)) {
            nearest = down;
            least_ratio = ratio;
        }
    }
    return nearest ? nearest->rows : 0;
}

static bool has_way_down(const struct flow *flow) {
    return flow->narrows_again && flow->first_widest->rows * 2 < flow->survey->shares.items[0].rows;
}

static void foresee(const struct flow *flow, struct share *share) {
    const struct layer *layer = share->layer;
    share->rows_in = rows_into(flow, share);
    if (flow->pools_unseen && is_filter(share) && widens(layer, flow->widest))
        for (size_t side = 2; side < layer->shape.count; side++)
            share->rows_in /= 2;
    share->rows = share->rows_in * layer->resize;
    if (is_filter(share) && share > flow->first_widest && has_way_down(flow))
        share->rows = rows_of_mirror(flow, share);
    if (share->seen_rows)
        share->rows = share->seen_rows;
    share->rows_in = share->rows / layer->resize;
}

// The main path goes on as it was: after a table of positions, after attention with its fewer keys,
// and after what works on one row for each sample, as squeeze-and-excitation does.
static bool is_aside(const struct flow *flow, const struct share *share) {
    const struct layer *layer = share->layer;
    if (layer->kind == LAYER_TABLE)
        return begins_decoder(flow, share) || (!is_table_of_tokens(flow->survey->model, layer) &&
                                               !begins_second_input(flow, share));
    if (!layer->outputs)
        return true;
    if (!flow->before || is_in_head_of_filters(flow, share))
        return false;
    return strstr(layer->name, "attn") || strstr(layer->name, "attention") ||
           (share->rows <= flow->batch && flow->rows > flow->batch);
}

// A layer keeps its result, and the next one its input. Between a norm and a pooling, the maps
// are kept once more at their full size.
static void add_bulks(struct survey *survey) {
    const struct share *next = NULL;
    for (size_t i = survey->shares.count; i-- > 0;) {
        struct share *share = &survey->shares.items[i];
        const struct layer *layer = share->layer;
        uint64_t width = layer->outputs || !next ? layer->outputs : next->layer->inputs;
        double result = share->rows * (double)width;
        bool is_before_branch =
            next && is_filter(share) && is_filter(next) && next->layer->inputs < width;
        share->bulk =
            result +
            (next && !is_before_branch ? next->rows_in * (double)next->layer->inputs : result);
        if (next && is_filter(share) && layer->is_normed && next->rows_in < share->rows &&
            next->layer->inputs == layer->outputs)
            share->bulk *= 2;
        next = layer->inputs ? share : next;
    }
}

bool foresee_flow(struct survey *survey) {
    struct flow flow = flow_in(survey);
    struct index asides = {0}; // by outline, those with one row for each sample
    bool shows_growth = false;
    bool lacks_strides = false;
    EACH(share, survey->shares) {
        uint64_t outline = gt_hash_bytes(0, share->outline, strlen(share->outline));
        foresee(&flow, share);
        lacks_strides |= is_filter(share) && !share->has_run && !survey->model->has_geometry;
        if (!share->seen_rows && share->layer->kind != LAYER_TABLE && index_get(&asides, outline))
            share->rows = share->rows_in = flow.batch;
        if (is_aside(&flow, share)) {
            if (share->seen_rows && share->rows <= flow.batch)
                index_put(&asides, outline, 1);
            continue;
        }
        shows_growth |= enlarges(share->layer);
        flow.before = share;
        flow.rows = handed_on_by(&flow, share);
        flow.widest = GT_MAX(flow.widest, is_filter(share) ? share->layer->outputs : 0);
    }
    add_bulks(survey);
    return !lacks_strides && (!flow.narrows_again || shows_growth || has_way_down(&flow));
}
