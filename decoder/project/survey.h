// How far a forward pass got through its model, and what each layer made on the way.
//
// A layer's share is all that was made from its start to the start of the next layer with a matrix
// or a filter. So norms and activation functions go with the layer before them.
#pragma once

#include "decoder/project/lives.h"

struct share {
    const struct layer *layer;
    const char *outline;
    bool has_run;
    bool is_awaited; // though it is listed before those that ran
    struct load kept;
    double largest;
    double seen_rows, element_bytes; // of its result; 0 if that was not seen

    // Positions, seen or foreseen (flow.h).
    double rows_in, rows;
    double bulk; // the elements of its result and of the next layer's input
};

struct survey {
    const struct model *model;
    struct shape input;
    LIST(struct share) shares; // of the model that was running, in the order in which it lists them
    struct share *running;     // NULL if no layer has run
    struct share *first_open;  // of its block, whose layers need not run in their order
    bool has_looped;
};

struct survey survey_of(const struct model *model, const struct pass *pass, bool is_training);

// One that was passed over counts too, with nothing to its share.
static inline bool is_finished(const struct survey *survey, const struct share *share) {
    return share != survey->running && !share->is_awaited &&
           (share->has_run || share < survey->first_open);
}
