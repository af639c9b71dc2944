// What one rehearsal shows, and the answer that one or two of them give.
#pragma once

#include "decoder/attribute/card.h"
#include "decoder/detect/diagnosis.h"
#include "decoder/rehearse/watch.h"

struct trial {
    const char *folder; // as it is shown
    const struct diagnosis *diagnosis;
    bool has_failed;      // the command, or one of its workers
    bool has_spent_input; // it read from a pipe, so another rehearsal would not see the same
    const struct subject *cut_short; // by a signal that was not the rehearsal's; or NULL
    enum stop stop;
    struct watch watch;
};

// The most that was in use on the fullest card, without what pools kept idle.
struct need {
    uint64_t bytes;
    uint64_t context_bytes, other_bytes; // its parts: the context, and the card's other processes
    const struct subject *subject;       // NULL if nothing was allocated
    struct gt_snapshot snapshot;
};

enum fit { FIT_YES, FIT_NO, FIT_UNKNOWN }; // also the exit code

struct fit_outcome {
    enum fit fit;
    const char *reason; // why it cannot tell
    const struct verdict *failure;
    struct need need;
    bool is_lower_bound;
    texts advice, caveats, stand_ins;
    const struct trial *on_card, *overdrawn; // the second may be NULL
};

// Without `overdrawn`, the need of a command that does not fit is a lower bound.
struct fit_outcome outcome_of(const struct card *card, const struct trial *on_card,
                              const struct trial *overdrawn);
// Whether a run that may overdraw the card would find the whole need.
bool is_worth_overdrawing(const struct fit_outcome *outcome);
