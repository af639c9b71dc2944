#include "decoder/project/survey.h"

#include "decoder/names/numbering.h"

// Without a graph only a cache outlasts its block.
static bool is_kept(const struct life *life, bool is_training) {
    bool is_for_backward =
        life->part == PART_CASTS || (life->is_saved && grows_with_input(life->part));
    return is_alive(life) && life->part != PART_LOGITS &&
           (life->part == PART_CACHE || (is_training && is_for_backward));
}

static bool is_result_of(const struct layer *layer, const struct life *life) {
    if (life->instance != layer->instance || !layer->outputs || life->shape.count < 2 ||
        !elements_of(life->shape))
        return false;
    return layer->outputs == (layer->kind == LAYER_FILTER ? life->shape.dimensions[1]
                                                          : dimension_from_end(life->shape, 1));
}

static void add_to_share(struct share *share, const struct life *life, bool is_training) {
    if (is_kept(life, is_training))
        share->kept.of[life->part] += (double)life->bytes;
    if (!grows_with_input(life->part))
        return;
    if (life->part != PART_LOGITS && !grows_with_square(life->part) && !is_opaque(life))
        share->largest = GT_MAX(share->largest, (double)life->bytes);
    // The last one counts, since a cast of the input comes first.
    if (is_result_of(share->layer, life)) {
        share->seen_rows = (double)elements_of(life->shape) / (double)share->layer->outputs;
        share->element_bytes = (double)life->bytes / (double)elements_of(life->shape);
    }
}

static void follow_pass(struct survey *survey, const struct pass *pass, bool is_training) {
    struct index positions = {0};    // by instance, from 1
    struct index first_visits = {0}; // by site
    size_t visit = 1;
    for (size_t i = 0; i < survey->shares.count; i++)
        index_put(&positions, survey->shares.items[i].layer->instance, i + 1);
    EACH(life, pass->lives) {
        uint64_t position = index_get(&positions, life->instance);
        struct share *share = position ? &survey->shares.items[position - 1] : NULL;
        if (share && !share->has_run) {
            share->has_run = true;
            survey->running = share;
            visit++;
        }
        // A module that has parts is come back to from other lines. A loop comes from the same.
        uint64_t first_visit = share ? index_get(&first_visits, life->site) : 0;
        survey->has_looped |= first_visit && first_visit != visit;
        if (share && !first_visit)
            index_put(&first_visits, life->site, visit);
        if (survey->running)
            add_to_share(survey->running, life, is_training);
    }
}

static void keep_running_model(struct survey *survey) {
    const struct layer *running = survey->running->layer;
    size_t kept = 0;
    EACH(share, survey->shares) {
        if (share->layer == running)
            survey->running = &survey->shares.items[kept];
        if (share->layer->model == running->model)
            survey->shares.items[kept++] = *share;
    }
    survey->shares.count = kept;
}

static void find_open_block(struct survey *survey) {
    const char *name = survey->running->layer->name;
    size_t start;
    size_t length;
    survey->first_open = survey->running;
    if (!find_block_number(name, &start, &length) || !name[start + length])
        return;
    // With what follows the number, so that block 1 is not taken for block 12.
    while (survey->first_open > survey->shares.items &&
           strncmp(survey->first_open[-1].layer->name, name, start + length + 1) == 0)
        survey->first_open--;
}

struct survey survey_of(const struct model *model, const struct pass *pass, bool is_training) {
    struct survey survey = {.model = model, .input = pass->input};
    EACH(layer, model->layers)
        if (has_matrix(layer))
            PUSH(survey.shares, (struct share){.layer = layer, .outline = fold_layer(layer->name)});
    follow_pass(&survey, pass, is_training);
    if (survey.running) {
        keep_running_model(&survey);
        find_open_block(&survey);
    }
    return survey;
}
