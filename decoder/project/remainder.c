// A layer's share is all that was made from its start to the start of the next layer with a matrix
// or a filter. So norms and activation functions go with the layer before them.
//
// A layer that was not reached is judged by its twin in an earlier block; else by a cousin, which
// has its proportions at another width; else it is a stranger, judged by others of its class.
#include "decoder/project/remainder.h"

#include "decoder/names/numbering.h"

enum {
    NEIGHBOURS = 6, // that a stranger is judged by
    FURTHEST = 512, // in layers, that a twin or a cousin is looked for
    FEW_LAYERS = 4,
    SMALL_SHARE = 10,
    TOWER_SHARE = 4,
};

struct share {
    const struct layer *layer;
    const char *outline;
    bool has_run;
    struct load kept;
    double largest;
    double rows, element_bytes; // of a matrix product's result
};

struct survey {
    const struct model *model;
    LIST(struct share) shares;
    struct index positions; // by instance, from 1
    struct share *running;
    struct share *first_open; // of its block, whose layers need not run in their order
    bool is_training, is_of_images, has_looped;
};

// Without a graph only a cache outlasts its block.
static bool is_kept(const struct life *life, bool is_training) {
    bool is_for_backward =
        life->part == PART_CASTS || (life->is_saved && grows_with_input(life->part));
    return is_alive(life) && life->part != PART_LOGITS &&
           (life->part == PART_CACHE || (is_training && is_for_backward));
}

static void add_to_share(struct share *share, const struct life *life, bool is_training) {
    const struct layer *layer = share->layer;
    if (is_kept(life, is_training))
        share->kept.of[life->part] += (double)life->bytes;
    if (!grows_with_input(life->part))
        return;
    if (life->part != PART_LOGITS && !grows_with_square(life->part))
        share->largest = GT_MAX(share->largest, (double)life->bytes);
    // An embedding's matrix, and GPT-2's, lie the other way round.
    uint64_t width = dimension_from_end(life->shape, 1);
    bool is_result = layer->shape.count == 2 && life->instance == layer->instance && width &&
                     (width == outputs_of(layer) || width == layer->shape.dimensions[1]);
    if (is_result && !share->rows && elements_of(life->shape)) {
        share->rows = (double)elements_of(life->shape) / (double)width;
        share->element_bytes = (double)life->bytes / (double)elements_of(life->shape);
    }
}

static void follow_pass(struct survey *survey, const struct pass *pass) {
    struct index first_visits = {0}; // by site
    size_t visit = 1;
    EACH(life, pass->lives) {
        uint64_t position = index_get(&survey->positions, life->instance);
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
            add_to_share(survey->running, life, survey->is_training);
    }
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

// One that was passed over counts too, with nothing to its share.
static bool is_finished(const struct survey *survey, const struct share *share) {
    return share != survey->running && (share->has_run || share < survey->first_open);
}

static bool are_of_one_class(const struct share *a, const struct share *b) {
    return text_is(a->layer->class_name, b->layer->class_name) &&
           a->layer->shape.count == b->layer->shape.count;
}

static bool are_twins(const struct share *a, const struct share *b) {
    return are_of_one_class(a, b) && text_is(a->outline, b->outline) &&
           outputs_of(a->layer) == outputs_of(b->layer) &&
           shapes_are_alike(a->layer->shape, b->layer->shape);
}

static bool are_cousins(const struct share *earlier, const struct share *later) {
    const uint64_t *a = earlier->layer->shape.dimensions;
    const uint64_t *b = later->layer->shape.dimensions;
    bool are_depthwise = a[1] == 1 && b[1] == 1;
    return earlier->has_run && are_of_one_class(earlier, later) &&
           (are_depthwise || a[0] * b[1] == a[1] * b[0]) &&
           memcmp(a + 2, b + 2, (earlier->layer->shape.count - 2) * sizeof *a) == 0;
}

static const char *own_name_of(const struct share *share) {
    return either(strrchr(share->layer->name, '.'), share->layer->name);
}

// A shortcut can have the proportions of the layer beside it, and keep far less.
static bool are_close_cousins(const struct share *earlier, const struct share *later) {
    return are_cousins(earlier, later) && text_is(own_name_of(earlier), own_name_of(later));
}

static const struct share *latest_like(const struct survey *survey, const struct share *share,
                                       bool (*is_like)(const struct share *,
                                                       const struct share *)) {
    size_t running = (size_t)(survey->running - survey->shares.items);
    size_t end = GT_MIN((size_t)(share - survey->shares.items), running + FURTHEST);
    for (size_t i = end; i-- > minus(running, FURTHEST);)
        if (is_finished(survey, &survey->shares.items[i]) &&
            is_like(&survey->shares.items[i], share))
            return &survey->shares.items[i];
    return NULL;
}

// Networks for images halve each side of their maps where they double their channels.
static double size_of(const struct survey *survey, const struct share *share) {
    double outputs = (double)GT_MAX(outputs_of(share->layer), (uint64_t)1);
    return survey->is_of_images ? 1 / outputs : outputs;
}

static void add_scaled(struct share *sum, const struct share *share, double factor) {
    for (enum part part = 0; part < PART_COUNT; part++)
        if (grows_with_input(part))
            sum->kept.of[part] += share->kept.of[part] * factor;
    sum->largest += share->largest * factor;
}

// No map is taken to be larger than the largest so far: a head has few channels, too.
static bool judge_stranger(const struct survey *survey, const struct share *stranger,
                           struct share *guess) {
    struct share sum = {0};
    double sizes = 0;
    double greatest = 0;
    size_t found = 0;
    for (size_t i = (size_t)(survey->running - survey->shares.items);
         i-- > 0 && found < NEIGHBOURS;) {
        const struct share *share = &survey->shares.items[i];
        if (!share->has_run || !are_of_one_class(share, stranger))
            continue;
        found++;
        sizes += size_of(survey, share);
        greatest = GT_MAX(greatest, size_of(survey, share));
        add_scaled(&sum, share, 1);
    }
    double size = size_of(survey, stranger);
    if (found)
        add_scaled(guess, &sum, (survey->is_of_images ? GT_MIN(size, greatest) : size) / sizes);
    return found;
}

static const struct share *latest_product(const struct survey *survey) {
    for (size_t i = (size_t)(survey->running - survey->shares.items) + 1; i-- > 0;)
        if (survey->shares.items[i].rows)
            return &survey->shares.items[i];
    return NULL;
}

static bool is_table(const struct layer *layer) {
    return text_matches("*Embedding*", layer->class_name);
}

static bool is_head(const struct model *model, const struct layer *layer) {
    return layer->shape.count == 2 && outputs_of(layer) == model->vocabulary && !is_table(layer);
}

// A language model that ends with its last block uses its embedding as a head. In transformers,
// one whose class ends in "Model" has no head.
static bool is_tied_head(const struct survey *survey, const struct layer *table) {
    if (!survey->is_training || !is_table(table) || text_matches("*Model", table->model_class) ||
        outputs_of(table) != survey->model->vocabulary)
        return false;
    const struct layer *last = table;
    EACH(share, survey->shares)
        last = share->layer->model == table->model ? share->layer : last;
    size_t start;
    size_t length;
    return find_block_number(last->name, &start, &length) && last->name[start + length];
}

static void find_logits(struct remainder *remainder, const struct survey *survey,
                        const struct pass *pass) {
    EACH(life, pass->lives) {
        if (life->part != PART_LOGITS || !elements_of(life->shape))
            continue;
        remainder->logits = (double)elements_of(life->shape);
        remainder->logit_bytes = (double)life->bytes / remainder->logits;
        return;
    }
    const struct share *product = latest_product(survey);
    EACH(share, survey->shares) {
        bool is_to_come = share->has_run ? is_tied_head(survey, share->layer)
                                         : is_head(survey->model, share->layer);
        if (product && is_to_come && text_begins(pass->input.type, "int")) {
            remainder->logits = (double)elements_of(pass->input) * (double)outputs_of(share->layer);
            remainder->logit_bytes = product->element_bytes;
        }
    }
}

// Returns the bytes that it adds.
static double add_share(struct remainder *remainder, const struct share *judged,
                        const struct share *so_far) {
    double before = total_of(&remainder->kept);
    for (enum part part = 0; part < PART_COUNT; part++)
        remainder->kept.of[part] += GT_MAX(judged->kept.of[part] - so_far->kept.of[part], 0.0);
    remainder->largest = GT_MAX(remainder->largest, judged->largest);
    return total_of(&remainder->kept) - before;
}

// In the first block, the running layer's cache and the width of each matrix are all there is.
static void judge_without_twin(const struct survey *survey, const struct share *share,
                               struct share *guess) {
    const struct share *product = survey->is_of_images ? NULL : latest_product(survey);
    bool is_like_running = share != survey->running && are_twins(survey->running, share);
    guess->kept.of[PART_CACHE] = is_like_running ? survey->running->kept.of[PART_CACHE] : 0;
    if (product && !is_table(share->layer))
        guess->largest = product->rows * product->element_bytes * (double)outputs_of(share->layer);
}

// A model need not run its towers in the order in which it lists them, and each has its own input.
static bool has_passed_over_a_tower(const struct survey *survey) {
    uint64_t passed_over = 0;
    uint64_t all = 0;
    EACH(share, survey->shares) {
        if (share->layer->model != survey->running->layer->model || is_table(share->layer) ||
            is_head(survey->model, share->layer))
            continue;
        all += share->layer->bytes;
        passed_over += !share->has_run && is_finished(survey, share) ? share->layer->bytes : 0;
    }
    return passed_over > all / TOWER_SHARE;
}

static void add_layers(struct remainder *remainder, const struct survey *survey) {
    size_t unknown = 0;
    EACH(share, survey->shares) {
        if (is_finished(survey, share) || share->layer->model != survey->running->layer->model ||
            is_head(survey->model, share->layer))
            continue;
        const struct share *twin = latest_like(survey, share, are_twins);
        if (twin) {
            add_share(remainder, twin, share);
            continue;
        }
        struct share guess = {0};
        const struct share *cousin = latest_like(survey, share, are_close_cousins);
        cousin = cousin ? cousin : latest_like(survey, share, are_cousins);
        if (cousin)
            add_scaled(&guess, cousin, size_of(survey, share) / size_of(survey, cousin));
        else
            unknown += !judge_stranger(survey, share, &guess);
        judge_without_twin(survey, share, &guess);
        double bytes = add_share(remainder, &guess, share);
        remainder->guessed += bytes;
        remainder->has_guesses = true;
    }
    bool has_few_unknown =
        unknown <= GT_MAX((size_t)FEW_LAYERS, survey->shares.count / SMALL_SHARE);
    remainder->is_known =
        !survey->has_looped &&
        (!survey->is_training || (has_few_unknown && !has_passed_over_a_tower(survey)));
}

struct remainder remainder_of(const struct model *model, const struct pass *pass,
                              bool is_training) {
    struct survey survey = {
        .model = model, .is_training = is_training, .is_of_images = pass->input.count > 3};
    EACH(layer, model->layers) {
        if (layer->shape.count < 2)
            continue;
        PUSH(survey.shares, (struct share){.layer = layer, .outline = fold_layer(layer->name)});
        index_put(&survey.positions, layer->instance, survey.shares.count);
    }
    struct remainder remainder = {0};
    follow_pass(&survey, pass);
    if (!survey.running)
        return remainder;
    find_open_block(&survey);
    find_logits(&remainder, &survey, pass);
    add_layers(&remainder, &survey);
    return remainder;
}
