// The parts of a step's tensors, told apart by what they grow with and by what would shrink them.
#pragma once

#include <stdbool.h>

// X(name, name in rule files and JSON)
#define STEP_PARTS(X)                                                                              \
    X(WEIGHTS, "weights")                                                                          \
    X(CASTS, "casts") /* copies of weights in another type */                                      \
    X(GRADIENTS, "gradients")                                                                      \
    X(STATE, "state")   /* the optimizer's */                                                      \
    X(UPDATE, "update") /* its temporaries */                                                      \
    X(FIXED, "other")                                                                              \
    /* These grow with the batch and with the length: */                                           \
    X(SAVED, "saved") /* by the model's numbered blocks, for the backward pass */                  \
    X(PASSING, "activations")                                                                      \
    X(LOGITS, "logits")                                                                            \
    X(CACHE, "kv-cache")                                                                           \
    /* And these with the length's square: */                                                      \
    X(SAVED_SCORES, "saved-scores")                                                                \
    X(SCORES, "scores")

enum part {
#define ENUMERATE(name, word) PART_##name,
    STEP_PARTS(ENUMERATE)
#undef ENUMERATE
        PART_COUNT
};

extern const char *const part_names[PART_COUNT];

static inline bool grows_with_input(enum part part) {
    return part >= PART_SAVED;
}

static inline bool grows_with_square(enum part part) {
    return part >= PART_SAVED_SCORES;
}
