// Finds the changes that would make a projected step fit, with the least harm.
#pragma once

#include "decoder/attribute/rules.h"
#include "decoder/project/projection.h"

enum { MOST_FIXES = 12, HARM_OF_BATCH = 3 };

typedef LIST(const struct rule *) fix_list;

struct plan {
    unsigned fixes;       // a bit for each
    double batch, length; // the shares that are left; 1 for no change
    int harm;
};

typedef LIST(struct plan) plan_list;

static const struct plan no_change = {.batch = 1, .length = 1};

// Of the tensors, and with no margin.
double peak_with(const struct projection *projection, fix_list fixes, struct plan plan);
// The most that this one fix takes off at any time.
double saving_of(const struct projection *projection, const struct rule *fix);
// The best first, and none that only adds to an earlier one.
plan_list plans_that_fit(const struct projection *projection, fix_list fixes);

enum reach { REACH_UNKNOWN, REACH_NONE, REACH_SOME };

struct batch_scale {
    enum reach reach; // whether some smaller input fits, with no other change
    double share;
};

bool no_batch_fits(const struct projection *projection);
struct batch_scale batch_scale_of(const struct projection *projection);
