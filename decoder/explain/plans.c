#include "decoder/explain/plans.h"

#include "base/bytes.h"

enum {
    RESERVE = 64 << 20, // for libraries' handles and workspaces that are still to come
    BISECTIONS = 12,
    MOST_IN_A_PLAN = 3,
    // On the scale of the rules' `harm`.
    HARM_OF_LENGTH = 9,
    HARM_OF_EACH_MORE = 1,
    HARM_OF_DOUBT = 4, // it fits only if gradients are not accumulated
};

static const double fixed_margin = 0.02;
// A cache grows with each token, and its old pieces are then too small to be used again.
static const double margin_of_cache = 0.25;
static const double least_cut = 0.1, shortest_length = 0.03;
// A smaller batch is the better answer if it also serves a program that accumulates gradients.
static const double worth_safety = 0.6;

static double left_by(const struct projection *projection, const struct rule *fix, enum part part) {
    // Its inputs stay, and one block at a time is computed again.
    const double inputs = 0.08;
    double left = fix->leaves[part];
    if (left == LEAVES_ONE_BLOCK)
        return GT_MIN(
            1 / GT_MAX((double)projection->blocks, 1.0) + (part == PART_SAVED ? inputs : 0), 1.0);
    return fix->shrinks[part] ? left : 1;
}

static struct load factors_of(const struct projection *projection, fix_list fixes,
                              struct plan plan) {
    struct load factors;
    for (enum part part = 0; part < PART_COUNT; part++) {
        factors.of[part] = grows_with_input(part) ? plan.batch * plan.length : 1;
        factors.of[part] *= grows_with_square(part) ? plan.length : 1;
        for (size_t i = 0; i < fixes.count; i++)
            if (plan.fixes >> i & 1)
                factors.of[part] *= left_by(projection, fixes.items[i], part);
    }
    return factors;
}

static double peak_of(const struct projection *projection, const struct load *factors,
                      double gradients_held) {
    double peak = 0;
    EACH(load, projection->loads) {
        double total =
            GT_MAX(gradients_held - load->of[PART_GRADIENTS], 0.0) * factors->of[PART_GRADIENTS];
        for (enum part part = 0; part < PART_COUNT; part++)
            total += load->of[part] * factors->of[part];
        peak = GT_MAX(peak, total);
    }
    return peak;
}

double peak_with(const struct projection *projection, fix_list fixes, struct plan plan) {
    struct load factors = factors_of(projection, fixes, plan);
    return peak_of(projection, &factors, 0);
}

double saving_of(const struct projection *projection, const struct rule *fix) {
    struct load factors;
    for (enum part part = 0; part < PART_COUNT; part++)
        factors.of[part] = 1 - left_by(projection, fix, part);
    return peak_of(projection, &factors, 0);
}

struct trial {
    const struct projection *projection;
    fix_list fixes;
    double gradients_held; // throughout the step
};

static bool fits(const struct trial *trial, struct plan plan) {
    const struct projection *projection = trial->projection;
    struct load factors = factors_of(projection, trial->fixes, plan);
    for (enum part part = 0; part < PART_COUNT; part++)
        factors.of[part] *= 1 + (grows_with_input(part) ? projection->margin : fixed_margin);
    factors.of[PART_CACHE] *= 1 + margin_of_cache;
    return peak_of(projection, &factors, trial->gradients_held) + RESERVE <=
           (double)projection->room;
}

// Of the batch or of the length. 0 if none does.
static double largest_share(const struct trial *trial, struct plan plan, bool of_batch) {
    double low = 0;
    double high = 1;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(of_batch ? &plan.batch : &plan.length) = middle;
        *(fits(trial, plan) ? &low : &high) = middle;
    }
    // As it is, it has failed, whatever the projection says.
    return plan.fixes ? low : GT_MIN(low, 1 - least_cut);
}

static double whole_units(double share, uint64_t count) {
    const double percent = 100;
    double units = count ? (double)count : percent;
    return (double)(uint64_t)(share * units) / units;
}

static struct trial with_gradients_held(struct trial trial) {
    if (trial.projection->may_accumulate)
        trial.gradients_held = most_of(trial.projection->loads).of[PART_GRADIENTS];
    return trial;
}

static double safe_share(const struct trial *trial, struct plan *plan, bool of_batch,
                         uint64_t count) {
    double share = whole_units(largest_share(trial, *plan, of_batch), count);
    if (!trial->projection->may_accumulate)
        return share;
    struct trial cautious = with_gradients_held(*trial);
    double safe = whole_units(largest_share(&cautious, *plan, of_batch), count);
    if (safe >= share * worth_safety)
        return safe;
    plan->harm += HARM_OF_DOUBT;
    return share;
}

static void add_smaller_inputs(plan_list *plans, const struct trial *trial, struct plan plan) {
    const struct projection *projection = trial->projection;
    plan.harm += plan.fixes ? HARM_OF_EACH_MORE : 0;
    struct plan fewer = plan;
    fewer.batch = projection->batch > 1 ? safe_share(trial, &fewer, true, projection->batch) : 0;
    fewer.harm += HARM_OF_BATCH;
    if (fewer.batch > 0) {
        PUSH(*plans, fewer);
        return;
    }
    if (projection->batch > 1) {
        plan.batch = 1 / (double)projection->batch;
        plan.harm += HARM_OF_BATCH;
    }
    plan.length = safe_share(trial, &plan, false, 0);
    plan.harm += HARM_OF_LENGTH + (int)(HARM_OF_LENGTH * (1 - plan.length));
    if (plan.length >= shortest_length)
        PUSH(*plans, plan);
}

static void add_plans_with(plan_list *plans, const struct trial *trial, unsigned chosen) {
    struct plan plan = no_change;
    plan.fixes = chosen;
    for (size_t i = 0; i < trial->fixes.count; i++)
        plan.harm += chosen >> i & 1 ? trial->fixes.items[i]->harm + HARM_OF_EACH_MORE : 0;
    plan.harm -= chosen ? HARM_OF_EACH_MORE : 0;
    struct trial cautious = with_gradients_held(*trial);
    // It has to take off a twentieth of the peak, or the allocator's waste may eat it up again.
    bool is_enough = peak_with(trial->projection, trial->fixes, plan) <
                     peak_with(trial->projection, trial->fixes, no_change) * (1 - least_cut / 2);
    if (!chosen || !is_enough || !fits(trial, plan)) {
        add_smaller_inputs(plans, trial, plan);
        return;
    }
    plan.harm += fits(&cautious, plan) ? 0 : HARM_OF_DOUBT;
    PUSH(*plans, plan);
}

static int least_harm_first(const void *left, const void *right) {
    const struct plan *a = left;
    const struct plan *b = right;
    return a->harm != b->harm ? COMPARE(a->harm, b->harm) : COMPARE(a->fixes, b->fixes);
}

static bool only_adds_to(const struct plan *plan, plan_list better) {
    EACH(other, better)
        if ((plan->fixes & other->fixes) == other->fixes &&
            (other->batch == 1 || plan->batch < 1) && (other->length == 1 || plan->length < 1))
            return true;
    return false;
}

plan_list plans_that_fit(const struct projection *projection, fix_list fixes) {
    struct trial trial = {.projection = projection, .fixes = fixes};
    plan_list all = {0};
    for (unsigned chosen = 0; chosen < 1U << fixes.count; chosen++)
        if (__builtin_popcount(chosen) <= MOST_IN_A_PLAN)
            add_plans_with(&all, &trial, chosen);
    SORT(all, least_harm_first);
    plan_list plans = {0};
    EACH(plan, all)
        if (!only_adds_to(plan, plans))
            PUSH(plans, *plan);
    return plans;
}

bool no_batch_fits(const struct projection *projection) {
    return peak_with(projection, (fix_list){0}, (struct plan){0}) > (double)projection->room;
}

struct batch_scale batch_scale_of(const struct projection *projection) {
    struct trial trial = {.projection = projection};
    struct plan plan = no_change;
    if (!projection->loads.count)
        return (struct batch_scale){0};
    if (no_batch_fits(projection))
        return (struct batch_scale){.reach = REACH_NONE};
    double share = projection->batch > 1 ? safe_share(&trial, &plan, true, projection->batch) : 0;
    share = share > 0 ? share : safe_share(&trial, &plan, true, 0);
    return (struct batch_scale){projection->is_whole && share > 0 ? REACH_SOME : REACH_UNKNOWN,
                                share};
}
