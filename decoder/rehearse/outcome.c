#include "decoder/rehearse/outcome.h"

#include "decoder/explain/explanation.h"
#include "decoder/explain/guesses.h"
#include "decoder/names/labels.h"

#include <inttypes.h>

static struct need need_on(const struct card *card, const struct subject *subject,
                           unsigned device) {
    struct need need = {.context_bytes = card->context_bytes, .subject = subject};
    for (int watch = GT_WATCH_PEAK; watch <= GT_WATCH_TENSOR_PEAK; watch++) {
        struct gt_snapshot snapshot = snapshot_with_tensors(subject->process, device, watch);
        uint64_t idle = bytes_in_role(holdings_of(subject->attribution, &snapshot), ROLE_CACHED);
        uint64_t bytes = minus(snapshot.level.device_bytes, idle) + need.context_bytes;
        if (bytes > need.bytes) {
            need.bytes = bytes;
            need.snapshot = snapshot;
        }
    }
    return need;
}

static bool was_running_at(const struct process *process, uint64_t time) {
    return process->first_time <= time &&
           (process->end == END_KILLED || time <= GT_MAX(process->last_time, process->end_time));
}

// Each at its own peak, since the order of their peaks is chance.
static uint64_t need_of_others(const struct card *card, subject_list subjects,
                               const struct need *need) {
    const char *own = physical_device(need->subject->trace, (unsigned)need->snapshot.device);
    uint64_t bytes = 0;
    EACH(other, subjects) {
        if (other == need->subject || !was_running_at(other->process, need->snapshot.level.time))
            continue;
        EACH_DEVICE(totals, other->process) {
            if (totals->allocations &&
                text_is(physical_device(other->trace, (unsigned)totals->device), own))
                bytes += need_on(card, other, (unsigned)totals->device).bytes;
        }
    }
    return bytes;
}

static struct need greatest_need(const struct card *card, const struct diagnosis *diagnosis) {
    struct need greatest = {0};
    EACH(subject, diagnosis->subjects) {
        EACH_DEVICE(totals, subject->process) {
            if (!totals->watched[GT_WATCH_PEAK].device_bytes)
                continue;
            struct need need = need_on(card, subject, (unsigned)totals->device);
            need.other_bytes = need_of_others(card, diagnosis->subjects, &need);
            need.bytes += need.other_bytes;
            if (need.bytes > greatest.bytes)
                greatest = need;
        }
    }
    return greatest;
}

static bool is_lack_of_room(const struct verdict *verdict) {
    switch (verdict->kind) {
    case VERDICT_OUT_OF_MEMORY:
    case VERDICT_FRAGMENTATION:
    case VERDICT_OTHER_PROCESS:
    case VERDICT_OVERSIZED_REQUEST:
    case VERDICT_LEAK:
        return verdict->holders; // and not only some exception's words, or growth
    default:
        return verdict->kind == VERDICT_MEMORY_BUDGET;
    }
}

static const struct verdict *lack_of_room_in(const struct diagnosis *diagnosis) {
    if (is_lack_of_room(diagnosis->verdict))
        return diagnosis->verdict;
    EACH(incident, diagnosis->incidents)
        if (is_lack_of_room(*incident))
            return *incident;
    return NULL;
}

static void add_doubt(struct fit_outcome *outcome, const char *caveat) {
    outcome->is_lower_bound = true;
    texts_add(&outcome->caveats, caveat);
}

static const char *pid_of(const struct subject *subject) {
    return text("%" PRIu64, subject->trace->pid);
}

static void add_early_stop(struct fit_outcome *outcome, const struct trial *trial) {
    const struct watch *watch = &trial->watch;
    if (trial->stop == STOP_IDLE)
        add_doubt(outcome, tr("It was stopped once it only waited, as a server does. What it would "
                              "do next was not seen; --patience 0 runs it to its end."));
    if (trial->cut_short && trial->cut_short->ending.end == END_SIGNAL)
        add_doubt(outcome, say("Process %s was told to stop, and may not have done all its work.",
                               pid_of(trial->cut_short)));
    if (trial->stop == STOP_TIME_LIMIT)
        add_doubt(outcome, tr("It was stopped at the time limit (--time-limit)."));
    if (trial->stop != STOP_REPEATING)
        return;
    outcome->is_lower_bound |= !watch->now.is_training;
    PUSH(outcome->caveats,
         watch->now.steps
             ? say("It was stopped in step %s, since its peak repeated. Later work, such as an "
                   "evaluation, was not seen; --patience 0 runs it to its end.",
                   text_count(watch->now.steps))
             : tr("It was stopped since its peak repeated. Later work was not seen; --patience 0 "
                  "runs it to its end."));
    if (watch->input_varies)
        add_doubt(outcome, tr("Its inputs vary in size, and the largest may not have come yet."));
    if (watch->is_creeping && watch->now.carried > watch->at_last_rise.carried)
        add_doubt(outcome, tr("Its memory was still growing slowly."));
}

static void add_growth(struct fit_outcome *outcome, const struct diagnosis *diagnosis) {
    EACH(subject, diagnosis->subjects)
        if (subject->leak.bytes && outcome->fit == FIT_YES)
            add_doubt(outcome, say("It keeps %s more with every step, so a longer run needs more.",
                                   text_bytes(subject->leak.bytes / subject->leak.steps)));
}

static const char *reason_for_doubt(const struct trial *trial, const struct need *need) {
    if (trial->has_failed)
        return say("The command failed for another reason. %s",
                   explain(trial->diagnosis->verdict).summary);
    if (trial->cut_short && trial->cut_short->ending.end == END_KILLED)
        return say("Process %s was killed before its end.", pid_of(trial->cut_short));
    if (!need->subject)
        return tr("The command took no memory on the simulated card.");
    if (trial->stop == STOP_TIME_LIMIT)
        return tr("The command had neither ended nor settled at the time limit.");
    if (trial->diagnosis->damage.count || run_refusal(trial->diagnosis->run))
        return tr("A part of the run was not recorded.");
    return NULL;
}

// The failure's own advice rests on a projection, which the whole run may have proved too low.
static texts advice_for(const struct fit_outcome *outcome, const struct card *card) {
    const double tolerance = 0.9;
    const double margin = 1.2; // for what the allocator cannot pack
    const struct need *need = &outcome->need;
    texts advice = explain(outcome->failure).advice;
    if (!outcome->overdrawn || !need->subject || need->bytes <= card->bytes ||
        (double)need_of(&outcome->failure->evidence->memory.step) >=
            tolerance * (double)need->bytes)
        return advice;
    holders held = holdings_of(need->subject->attribution, &need->snapshot);
    uint64_t growing = bytes_in_role(held, ROLE_ACTIVATIONS) + bytes_in_role(held, ROLE_KV_CACHE);
    uint64_t room = minus(card->bytes, minus(need->bytes, growing));
    uint64_t percent = growing ? (uint64_t)(100 * (double)room / ((double)growing * margin)) : 0;
    if (!percent || growing < need->bytes / 2 || !need->snapshot.level.stage.pass)
        return advice;
    texts measured = {0};
    PUSH(measured, say("Lower the batch size to %s%%: %s of the peak grows with it. --search finds "
                       "the largest that fits.",
                       text_count(percent), text_bytes(growing)));
    return measured;
}

static void add_failure(struct fit_outcome *outcome, const struct card *card) {
    const struct verdict *failure = outcome->failure;
    const struct trial *overdrawn = outcome->overdrawn;
    if (verdict_was_outlived(failure))
        PUSH(outcome->caveats, tr("The program caught the error and went on."));
    if (!overdrawn) {
        outcome->is_lower_bound = true;
        return;
    }
    if (overdrawn->has_failed)
        add_doubt(outcome, say("With the card's limit lifted, it failed later. %s",
                               explain(overdrawn->diagnosis->verdict).summary));
    else if (outcome->need.bytes <= card->bytes)
        PUSH(outcome->caveats,
             tr("What is in use would fit, but the allocator cannot pack it that tightly."));
}

struct fit_outcome outcome_of(const struct card *card, const struct trial *on_card,
                              const struct trial *overdrawn) {
    const struct trial *fullest = overdrawn ? overdrawn : on_card;
    struct guesses guesses = guesses_in(fullest->diagnosis);
    struct fit_outcome outcome = {
        .failure = lack_of_room_in(on_card->diagnosis),
        .need = greatest_need(card, fullest->diagnosis),
        .is_lower_bound = guesses.may_hide_memory,
        .stand_ins = guesses.functions,
        .on_card = on_card,
        .overdrawn = overdrawn,
    };
    if (outcome.failure) {
        outcome.fit = FIT_NO;
        outcome.advice = advice_for(&outcome, card);
        add_failure(&outcome, card);
    } else {
        outcome.reason = either(guesses.obstacle, reason_for_doubt(on_card, &outcome.need));
        outcome.fit = outcome.reason ? FIT_UNKNOWN : FIT_YES;
        outcome.is_lower_bound |= outcome.fit == FIT_UNKNOWN;
    }
    add_growth(&outcome, fullest->diagnosis);
    add_early_stop(&outcome, fullest);
    EACH(caveat, guesses.caveats)
        PUSH(outcome.caveats, *caveat);
    PUSH(outcome.caveats,
         tr("These figures are from a simulator, and not yet checked against hardware."));
    return outcome;
}

// A leak has no peak. A server that checks its budget would stop just the same, and so would a pool
// with a limit.
bool is_worth_overdrawing(const struct fit_outcome *outcome) {
    return outcome->fit == FIT_NO && outcome->failure->kind != VERDICT_LEAK &&
           outcome->failure->kind != VERDICT_MEMORY_BUDGET &&
           !outcome->failure->evidence->memory.pool.is_at_limit;
}
