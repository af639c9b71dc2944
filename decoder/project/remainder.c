// A layer that was not reached is judged by its twin in an earlier block. Else it is taken to keep
// as much for its bulk as others of its name did, or of its class, or else as layers usually do.
#include "decoder/project/remainder.h"

#include "decoder/names/numbering.h"
#include "decoder/project/flow.h"

enum {
    NEIGHBOURS = 6, // that a layer with no twin is judged by
    FURTHEST = 512, // in layers, that they are looked for
    TOWER_SHARE = 4,
    GATES = 4, // of a recurrent layer, which keeps them and its state for each step
};

// In elements, for each of its bulk: masks of dropout and copies in another layout come on top.
static const double usually_kept = 1.15;
// A ReLU keeps only its result, which is the next layer's input as well.
static const double kept_without_norm = 0.75;

static const double most_bytes = 1e16;

typedef bool likeness(const struct share *earlier, const struct share *later);

static bool are_of_one_class(const struct share *a, const struct share *b) {
    return text_is(a->layer->class_name, b->layer->class_name) &&
           a->layer->shape.count == b->layer->shape.count;
}

static bool are_namesakes(const struct share *a, const struct share *b) {
    return are_of_one_class(a, b) && text_is(a->outline, b->outline);
}

static bool are_twins(const struct share *a, const struct share *b) {
    return are_namesakes(a, b) && a->layer->outputs == b->layer->outputs &&
           shapes_are_alike(a->layer->shape, b->layer->shape);
}

static bool has_run_as_its_class(const struct share *earlier, const struct share *later) {
    return earlier->has_run && are_of_one_class(earlier, later);
}

static void add_scaled(struct share *sum, const struct share *share, double factor) {
    for (enum part part = 0; part < PART_COUNT; part++)
        if (grows_with_input(part))
            sum->kept.of[part] += share->kept.of[part] * factor;
}

// The latest finished one before `end`, or NULL.
static const struct share *like_before(const struct survey *survey, const struct share *share,
                                       const struct share *end, likeness *is_like) {
    size_t running = (size_t)(survey->running - survey->shares.items);
    for (size_t i = GT_MIN((size_t)(end - survey->shares.items), running + FURTHEST);
         i-- > minus(running, FURTHEST);)
        if (is_finished(survey, &survey->shares.items[i]) &&
            is_like(&survey->shares.items[i], share))
            return &survey->shares.items[i];
    return NULL;
}

static bool judge_by_twin(const struct survey *survey, const struct share *share,
                          struct share *judged) {
    const struct share *twin = like_before(survey, share, share, are_twins);
    if (!twin)
        return false;
    *judged = *twin;
    // The same filter may come again on smaller maps.
    if (share->layer->kind == LAYER_FILTER && twin->bulk) {
        add_scaled(judged, twin, share->bulk / twin->bulk - 1);
        judged->largest *= share->rows / twin->rows;
    }
    return true;
}

static bool judge_by_bulk(const struct survey *survey, const struct share *share, likeness *is_like,
                          size_t fewest, struct share *judged) {
    struct share sum = {0};
    size_t found = 0;
    for (const struct share *like = share;
         found < NEIGHBOURS && (like = like_before(survey, share, like, is_like)); found++) {
        add_scaled(&sum, like, 1);
        sum.bulk += like->bulk;
    }
    if (found < fewest || !sum.bulk)
        return false;
    add_scaled(judged, &sum, share->bulk / sum.bulk);
    return true;
}

// Under autocast a table's results are wider than all that follow.
static double element_bytes_in(const struct survey *survey) {
    for (size_t i = (size_t)(survey->running - survey->shares.items) + 1; i-- > 0;)
        if (survey->shares.items[i].element_bytes)
            return survey->shares.items[i].element_bytes;
    const struct layer *layer = survey->running->layer;
    return (double)layer->bytes / (double)GT_MAX(elements_of(layer->shape), (uint64_t)1);
}

static struct share guess_at(const struct survey *survey, const struct share *share,
                             bool is_training) {
    const struct layer *layer = share->layer;
    double element_bytes = element_bytes_in(survey);
    double result = share->rows * (double)layer->outputs * element_bytes;
    struct share guess = {
        .largest = GT_MAX(result, share->rows_in * (double)layer->inputs * element_bytes)};
    if (layer->kind == LAYER_RECURRENT) {
        guess.largest = GATES * result / 2;
        guess.kept.of[PART_PASSING] =
            is_training ? result * ((GATES + 1) * (double)layer->depth + 2) : 0;
    } else if (!judge_by_bulk(survey, share, are_namesakes, 1, &guess) &&
               !judge_by_bulk(survey, share, has_run_as_its_class, 2, &guess) && is_training &&
               layer->outputs) {
        bool is_plain_filter = layer->kind == LAYER_FILTER && !layer->is_normed;
        size_t start;
        size_t length;
        enum part part =
            find_block_number(layer->name, &start, &length) ? PART_SAVED : PART_PASSING;
        guess.kept.of[part] =
            share->bulk * element_bytes * (is_plain_filter ? kept_without_norm : usually_kept);
    }
    // In the first block, the running layer's cache is all there is to go by.
    bool is_like_running = share != survey->running && are_twins(survey->running, share);
    guess.kept.of[PART_CACHE] = is_like_running ? survey->running->kept.of[PART_CACHE] : 0;
    return guess;
}

static bool is_head(const struct model *model, const struct layer *layer) {
    return layer->kind != LAYER_TABLE && layer->shape.count == 2 && model->vocabulary &&
           height_of(layer) == model->vocabulary;
}

// A language model that ends with its last block uses its embedding as a head. In transformers,
// one whose class ends in "Model" has no head.
static bool is_tied_head(const struct survey *survey, const struct layer *table) {
    if (!is_table_of_tokens(survey->model, table) || text_matches("*Model", table->model_class))
        return false;
    const struct layer *last = survey->shares.items[survey->shares.count - 1].layer;
    size_t start;
    size_t length;
    return find_block_number(last->name, &start, &length) && last->name[start + length];
}

// Without a text beside it, an image is classified as a whole.
static double rows_of_head(const struct survey *survey, const struct share *head) {
    bool has_text = false;
    // A waveform's labels are shorter than its frames, and each frame has logits.
    if (survey->model->label_length && survey->input.count && !holds_plain_rows(survey->input))
        return (double)survey->input.dimensions[0] * (double)survey->model->label_length;
    if (holds_tokens(survey->input))
        return (double)elements_of(survey->input);
    EACH(share, survey->shares)
        has_text |= share->layer->kind == LAYER_TABLE;
    return survey->input.count > 3 && !has_text ? (double)survey->input.dimensions[0] : head->rows;
}

static void find_logits(struct remainder *remainder, const struct survey *survey,
                        const struct pass *pass, bool is_training) {
    EACH(life, pass->lives) {
        if (life->part != PART_LOGITS || !elements_of(life->shape))
            continue;
        remainder->logits = (double)elements_of(life->shape);
        remainder->logit_bytes = (double)life->bytes / remainder->logits;
        return;
    }
    EACH(share, survey->shares) {
        if (!(is_training && is_tied_head(survey, share->layer)) &&
            (share->has_run || !is_head(survey->model, share->layer)))
            continue;
        remainder->logits = rows_of_head(survey, share) * (double)survey->model->vocabulary;
        remainder->logit_bytes = element_bytes_in(survey);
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

// A model need not run its large parts in the order in which it lists them: a tower, or a U-Net's
// way up. Single layers that were passed over are not used, or are run by the module around them.
// False if there is no telling how large the part's input is.
static bool reopen_parts_passed_over(struct survey *survey) {
    uint64_t all = 0;
    EACH(share, survey->shares)
        all += share->layer->kind == LAYER_TABLE ? 0 : share->layer->bytes;
    bool knows_input = true;
    uint64_t bytes = 0;
    struct share *begin = survey->shares.items;
    for (struct share *share = begin; share <= survey->running; share++) {
        if (!share->has_run) {
            bytes += share->layer->kind == LAYER_TABLE ? 0 : share->layer->bytes;
            continue;
        }
        bool is_large = bytes > all / TOWER_SHARE && share - begin > 1;
        if (is_large && begin == survey->shares.items)
            knows_input = begin->layer->kind == LAYER_TABLE;
        for (; is_large && begin < share; begin++)
            begin->is_awaited = true;
        begin = share + 1;
        bytes = 0;
    }
    return knows_input;
}

static void add_layers(struct remainder *remainder, const struct survey *survey, bool is_training) {
    uint64_t unjudged = 0; // in bytes of weights
    EACH(share, survey->shares) {
        struct share judged;
        if (is_finished(survey, share) || is_head(survey->model, share->layer))
            continue;
        if (judge_by_twin(survey, share, &judged)) {
            add_share(remainder, &judged, share);
            continue;
        }
        judged = guess_at(survey, share, is_training);
        remainder->guessed += add_share(remainder, &judged, share);
        if (is_training && !share->layer->outputs && !total_of(&judged.kept))
            unjudged += share->layer->bytes;
    }
    remainder->is_known &= unjudged <= survey->model->bytes / TOWER_SHARE;
}

struct remainder remainder_of(const struct model *model, const struct pass *pass,
                              bool is_training) {
    struct survey survey = survey_of(model, pass, is_training);
    struct remainder remainder = {0};
    if (!survey.running)
        return remainder;
    const struct life *refused = &pass->lives.items[pass->lives.count - 1];
    bool knows_inputs = reopen_parts_passed_over(&survey);
    // What another fused layer keeps cannot be told from the plain bytes that it asks for.
    remainder.is_known = foresee_flow(&survey) && knows_inputs && !survey.has_looped &&
                         (!is_opaque(refused) || survey.running->layer->kind == LAYER_RECURRENT);
    find_logits(&remainder, &survey, pass, is_training);
    add_layers(&remainder, &survey, is_training);
    // A damaged trace can have any strides and widths. The test fails for a NaN too.
    bool is_sane = total_of(&remainder.kept) + remainder.largest + remainder.logits < most_bytes;
    return is_sane ? remainder : (struct remainder){0};
}
