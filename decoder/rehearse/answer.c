#include "decoder/rehearse/answer.h"

#include "decoder/explain/explanation.h"
#include "decoder/names/labels.h"
#include "decoder/names/stages.h"
#include "decoder/render/holder_table.h"
#include "decoder/render/report_json.h"
#include "decoder/render/tensor_json.h"

#include <inttypes.h>

enum { ADVICE_ROWS = 4, CAVEAT_ROWS = 8, HANGING = 2 };

const char *outcome_title(const struct card *card, const struct fit_outcome *outcome) {
    if (outcome->fit == FIT_UNKNOWN)
        return tr("CANNOT TELL");
    const char *heading = outcome->fit == FIT_YES ? tr("FITS") : tr("DOES NOT FIT");
    const char *capacity = text_bytes(card->bytes);
    const struct pool_evidence *pool =
        outcome->failure ? &outcome->failure->evidence->memory.pool : NULL;
    if (pool && pool->is_at_limit && pool->name)
        return say("%s: it needs more than the %s pool may take of the %s of %s", heading,
                   pool->name, capacity, card->name);
    if (outcome->fit == FIT_NO && outcome->is_lower_bound && outcome->need.bytes <= card->bytes)
        return say("%s: it needs more than the %s of %s", heading, capacity, card->name);
    const char *need = text_bytes(outcome->need.bytes);
    if (outcome->fit == FIT_NO && outcome->need.bytes <= card->bytes)
        return say("%s: it needs %s, but cannot pack that into the %s of %s", heading, need,
                   capacity, card->name);
    return outcome->is_lower_bound
               ? say("%s: it needs at least %s, and %s has %s", heading, need, card->name, capacity)
               : say("%s: it needs %s, and %s has %s", heading, need, card->name, capacity);
}

static const char *search_summary(const struct fit_answer *answer) {
    const char *value = text("%" PRId64, answer->value);
    if (answer->outcome.fit == FIT_UNKNOWN)
        return say("The search was cut short at the value %s.", value);
    if (answer->outcome.fit == FIT_NO)
        return say("Not even the value %s fits.", value);
    return answer->is_highest ? say("The whole range fits, up to %s.", value)
                              : say("The largest value that fits is %s.", value);
}

static const char *attempt_text(const struct attempt *attempt) {
    if (attempt->outcome.fit == FIT_YES)
        return text("%" PRId64 " (%s)", attempt->value, text_bytes(attempt->outcome.need.bytes));
    return text("%" PRId64 " (%s)", attempt->value,
                attempt->outcome.fit == FIT_NO ? tr("too large") : tr("failed"));
}

static void print_peak(struct page *page, const struct fit_answer *answer) {
    const struct need *need = &answer->outcome.need;
    const char *where = device_label(need->subject->trace, (unsigned)need->snapshot.device);
    const char *stage = stage_text(need->snapshot.level.stage);
    page->label = tr("Peak");
    page_row(page, text("%8s %s%s", "MiB", say("on %s", where), stage ? text(", %s", stage) : ""));
    print_holders_in_use(page, need->subject, &need->snapshot, answer->card.bytes);
    holder_row(page, need->context_bytes, answer->card.bytes, role_names[ROLE_CONTEXT],
               tr("driver"));
    if (need->other_bytes)
        holder_row(page, need->other_bytes, answer->card.bytes, tr("others"),
                   tr("other processes"));
}

static void print_failure(struct page *page, const struct verdict *failure) {
    struct explanation words = explain(failure);
    const char *stage = stage_text(failure->evidence->memory.stage);
    page->label = tr("Fails");
    page_paragraph(page, stage ? say("In %s: %s", stage, words.summary) : words.summary, HANGING);
}

void print_answer(FILE *out, const struct fit_answer *answer, const struct view_options *options) {
    const struct fit_outcome *outcome = &answer->outcome;
    struct page page = {.out = out, .options = options};
    fprintf(out, "%s\n",
            styled(options, style_of(outcome->fit == FIT_YES ? VERDICT_OK : VERDICT_UNKNOWN),
                   outcome_title(&answer->card, outcome)));
    if (answer->attempts.count)
        page_paragraph(&page, search_summary(answer), 0);
    if (outcome->reason)
        page_paragraph(&page, outcome->reason, 0);
    fputc('\n', out);
    texts attempts = {0};
    EACH(attempt, answer->attempts)
        PUSH(attempts, attempt_text(attempt));
    page.label = tr("Tried");
    page_paragraph(&page, text_join(attempts, ", ", SIZE_MAX), HANGING);
    if (outcome->need.subject)
        print_peak(&page, answer);
    if (outcome->failure)
        print_failure(&page, outcome->failure);
    page_list(&page, tr("Do"), outcome->advice, ADVICE_ROWS, true);
    page_list(&page, tr("Note"), outcome->caveats, CAVEAT_ROWS, false);
    page.label = tr("More");
    page_paragraph(&page, text("gputrace report %s", text_for_shell(outcome->on_card->folder)),
                   HANGING);
}

static json_t *fit_json(enum fit fit) {
    return fit == FIT_UNKNOWN ? json_null() : json_boolean(fit == FIT_YES);
}

static void put_peak(json_t *object, const struct need *need, const struct view_options *options) {
    put_number(object, "need_bytes", need->bytes);
    put_number(object, "context_bytes", need->context_bytes);
    put_number(object, "other_process_bytes", need->other_bytes);
    put_stage(object, need->snapshot.level.stage);
    holders all =
        holders_of(need->subject->attribution, &need->snapshot, BY_LAYER, options->unfold);
    put_holders(object, holders_in_use(all), BY_LAYER, need->snapshot.level.stage);
}

static void put_search(json_t *object, const struct fit_answer *answer) {
    if (answer->outcome.fit == FIT_YES)
        put_number(object, "largest", (uint64_t)answer->value);
    json_t *tries = put_array(object, "tries");
    EACH(attempt, answer->attempts) {
        json_t *entry = json_pack("{sI so}", "value", (json_int_t)attempt->value, "fits",
                                  fit_json(attempt->outcome.fit));
        if (attempt->outcome.fit == FIT_YES)
            put_number(entry, "need_bytes", attempt->outcome.need.bytes);
        json_array_append_new(tries, entry);
    }
}

json_t *answer_json(const struct fit_answer *answer, const struct view_options *options) {
    const struct fit_outcome *outcome = &answer->outcome;
    json_t *object = json_pack("{si so}", "schema", JSON_SCHEMA, "fits", fit_json(outcome->fit));
    put_text(object, "reason", outcome->reason);
    put_text(object, "card", answer->card.name);
    put_number(object, "cards", answer->card.count);
    put_number(object, "capacity_bytes", answer->card.bytes);
    put_flag(object, "is_lower_bound", outcome->is_lower_bound);
    texts caveats = {0};
    if (outcome->reason)
        PUSH(caveats, outcome->reason);
    EACH(caveat, outcome->caveats)
        PUSH(caveats, *caveat);
    json_object_set_new(object, "caveats", texts_json(caveats));
    json_object_set_new(object, "advice", texts_json(outcome->advice));
    json_object_set_new(object, "stand_ins", texts_json(outcome->stand_ins));
    if (outcome->need.subject)
        put_peak(object, &outcome->need, options);
    if (outcome->failure)
        json_object_set_new(object, "verdict", verdict_json(outcome->failure));
    if (answer->attempts.count)
        put_search(object, answer);
    put_text(object, "run", outcome->on_card->folder);
    put_text(object, "peak_run", outcome->overdrawn ? outcome->overdrawn->folder : NULL);
    return object;
}
