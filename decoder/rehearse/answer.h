// The answer of `gputrace fit`, as text and as JSON (docs/json.md).
#pragma once

#include "decoder/rehearse/outcome.h"
#include "decoder/render/json.h"
#include "decoder/render/view_options.h"

struct attempt {
    int64_t value;
    struct fit_outcome outcome;
};

struct fit_answer {
    struct card card;
    struct fit_outcome outcome;    // in a search, that of `value`
    LIST(struct attempt) attempts; // of a search
    int64_t value;                 // the largest that fits, else the one that decided the search
    bool is_highest;               // of its range
};

// "FITS: needs 12 GiB of the 23.5 GiB of NVIDIA GeForce RTX 4090"
const char *outcome_title(const struct card *card, const struct fit_outcome *outcome);
void print_answer(FILE *out, const struct fit_answer *answer, const struct view_options *options);
json_t *answer_json(const struct fit_answer *answer, const struct view_options *options);
