// Limits on memory, for a user's CI.
#include "base/size.h"
#include "decoder/attribute/rule_file.h"
#include "decoder/commands/commands.h"
#include "decoder/explain/explanation.h"
#include "decoder/explain/notes.h"
#include "decoder/explain/phrases.h"
#include "decoder/names/labels.h"
#include "decoder/render/json.h"
#include <signal.h>

enum { WHOLE_DEVICE = -1, EXIT_LIMIT_BROKEN = 1, FINE_HISTORY = 4096, DEATHS_NAMED = 4 };

struct result {
    const char *name;
    uint64_t bytes, limit;
};

static uint64_t size_from(const char *string) {
    uint64_t bytes;
    if (!gt_parse_size(string, &bytes))
        fail("\"%s\" is not a size, such as 512M or 1.5G", string);
    return bytes;
}

static uint64_t bytes_at(const struct subject *subject, const struct gt_snapshot *snapshot,
                         int role) {
    return role == WHOLE_DEVICE
               ? snapshot->level.device_bytes
               : bytes_in_role(holdings_of(subject->attribution, snapshot), (enum role)role);
}

// The highest figure of any process on any device. A role need not peak when the device does, so
// every point of the history counts.
static uint64_t peak_of(const struct diagnosis *diagnosis, const struct view_options *options,
                        int role) {
    uint64_t peak = 0;
    EACH(subject, diagnosis->subjects) {
        const struct gt_history *history = &subject->process->summary->ledger.history;
        LIST(struct gt_snapshot) moments = {0};
        EACH_DEVICE(totals, subject->process)
        for (int watch = GT_NOW; watch <= GT_WATCH_TENSOR_PEAK; watch++)
            PUSH(moments, snapshot_of(subject->process, (unsigned)totals->device, watch));
        for (size_t i = 0; role != WHOLE_DEVICE && i < history->count; i++)
            PUSH(moments, history->points[i].snapshot);
        EACH(moment, moments) {
            uint64_t bytes = shows_device(options, subject->trace, moment->device)
                                 ? bytes_at(subject, moment, role)
                                 : 0;
            peak = GT_MAX(peak, bytes);
        }
    }
    return peak;
}

static struct result check_peak(const struct diagnosis *diagnosis,
                                const struct view_options *options, const char *limit) {
    const char *equals = strchr(limit, '=');
    if (!equals)
        return (struct result){
            .name = "peak",
            .bytes = peak_of(diagnosis, options, WHOLE_DEVICE),
            .limit = size_from(limit),
        };
    const char *name = text("%.*s", (int)(equals - limit), limit);
    enum role role = role_named(name);
    if (role == ROLE_COUNT)
        fail("%s", text_unknown_word("role", name, role_names, ROLE_COUNT));
    return (struct result){
        .name = text("peak %s", role_names[role]),
        .bytes = peak_of(diagnosis, options, (int)role),
        .limit = size_from(equals + 1),
    };
}

// A limit that holds only because nothing was recorded must not pass.
static struct diagnosis *analyse_whole(const struct arguments *arguments, texts paths) {
    struct diagnosis *diagnosis =
        analyse(open_selected(arguments, paths), arguments,
                (struct replay_options){.history_intervals = FINE_HISTORY});
    if (note_on_starts(diagnosis->run))
        fprintf(stderr, "gputrace: %s\n", note_on_starts(diagnosis->run));
    if (diagnosis->damage.count)
        fail("%s is partial, so its limits cannot be checked: %s", diagnosis->run->name,
             diagnosis->damage.items[0]);
    if (!peak_of(diagnosis, &(struct view_options){.device = -1}, WHOLE_DEVICE))
        fail("%s never allocated device memory, so there is nothing to check: %s",
             diagnosis->run->name, explain(diagnosis->verdict).summary);
    return diagnosis;
}

static bool is_status_of_a_subject(const struct diagnosis *diagnosis,
                                   const struct run_status *status) {
    EACH(subject, diagnosis->subjects)
        if (subject->process->status == status && !subject->process->was_replaced)
            return true;
    return false;
}

// A pool stops its workers when the work is done, and programs try things out in a child.
static bool was_dismissed(const struct ending_evidence *ending) {
    return ending->parent_ended_well && (ending->is_helper || ending->signal.number == SIGTERM);
}

// The command may be a launcher, which makes no GPU call and so has no trace.
static texts deaths_in(const struct diagnosis *diagnosis) {
    texts deaths = {0};
    EACH(subject, diagnosis->subjects) {
        if (!ended_badly(subject->process) || was_dismissed(&subject->ending))
            continue;
        bool is_unseen = subject->process->end == END_KILLED && !subject->process->status;
        PUSH(deaths, text("%s: %s", process_label(subject->trace),
                          is_unseen ? tr("its trace just ends") : ending_text(&subject->ending)));
    }
    EACH(status, diagnosis->run->statuses)
        if ((status->signal || status->exit_code) && !is_status_of_a_subject(diagnosis, status))
            PUSH(deaths, say("the command: %s", status_text(status)));
    return deaths;
}

// --pid and --rank choose whose memory counts. The others' deaths cut the run short all the same.
static const struct diagnosis *with_every_process(const struct diagnosis *selected,
                                                  const struct arguments *arguments, texts paths) {
    if (!option(arguments, OPTION_PID) && !option(arguments, OPTION_RANK))
        return selected;
    return analyse(open_start(arguments, paths), arguments, (struct replay_options){0});
}

static void tell_of_deaths(const struct diagnosis *diagnosis, texts deaths) {
    fflush(stdout); // in a log that takes both streams, this is the last word
    fprintf(stderr, "gputrace: %s\n",
            say("%s cannot pass, because it died (%s).", diagnosis->run->name,
                text_join(deaths, "; ", DEATHS_NAMED)));
    if (diagnosis->verdict->kind != VERDICT_OK)
        fprintf(stderr, "gputrace: %s\n", explain(diagnosis->verdict).summary);
}

static struct result check_growth(const struct arguments *arguments,
                                  const struct diagnosis *diagnosis,
                                  const struct view_options *options) {
    const char *path = option(arguments, OPTION_BASELINE);
    const char *allowed = either(option(arguments, OPTION_MAX_GROWTH), "0");
    struct arguments of_baseline = *arguments;
    of_baseline.values[OPTION_START].count = 0; // --start is about the run that is checked
    const struct diagnosis *earlier =
        analyse_whole(&of_baseline, (texts){.items = &path, .count = 1});
    uint64_t baseline = peak_of(earlier, options, WHOLE_DEVICE);
    texts deaths = deaths_in(earlier);
    if (deaths.count)
        fprintf(stderr, "gputrace: %s\n",
                say("the baseline died (%s), so its peak may mislead.",
                    text_join(deaths, "; ", DEATHS_NAMED)));
    char *end;
    double percent = strtod(allowed, &end);
    bool is_share = end != allowed && text_is(end, "%") && percent >= 0 && percent < 1e6;
    return (struct result){
        .name = "growth",
        .bytes = minus(peak_of(diagnosis, options, WHOLE_DEVICE), baseline),
        .limit = is_share ? (uint64_t)((double)baseline * percent / 100) : size_from(allowed),
    };
}

int command_check(const struct arguments *arguments) {
    if (option(arguments, OPTION_MAX_GROWTH) && !option(arguments, OPTION_BASELINE))
        fail("--max-growth needs --baseline RUN");
    if (!option(arguments, OPTION_MAX_PEAK) && !option(arguments, OPTION_MAX_LEAK) &&
        !option(arguments, OPTION_BASELINE))
        fail("check needs a limit: --max-peak, --max-leak or --baseline");
    struct view_options options = view_options_from(arguments, -1);
    struct diagnosis *diagnosis = analyse_whole(arguments, arguments->operands);
    LIST(struct result) results = {0};
    EACH(limit, arguments->values[OPTION_MAX_PEAK])
        PUSH(results, check_peak(diagnosis, &options, *limit));
    if (option(arguments, OPTION_MAX_LEAK)) {
        uint64_t leaked = 0;
        EACH(subject, diagnosis->subjects)
            leaked = GT_MAX(leaked, subject->leak.bytes);
        EACH(incident, diagnosis->incidents)
            if ((*incident)->kind == VERDICT_LEAK)
                leaked = GT_MAX(leaked, (*incident)->evidence->leak.bytes);
        PUSH(results, (struct result){.name = "leak",
                                      .bytes = leaked,
                                      .limit = size_from(option(arguments, OPTION_MAX_LEAK))});
    }
    if (option(arguments, OPTION_BASELINE))
        PUSH(results, check_growth(arguments, diagnosis, &options));

    bool all_hold = true;
    json_t *checks = json_array();
    EACH(result, results) {
        bool holds = result->bytes <= result->limit;
        all_hold &= holds;
        json_array_append_new(checks, json_pack("{ss sb so so}", "name", result->name, "passed",
                                                holds, "bytes", number_json(result->bytes),
                                                "limit_bytes", number_json(result->limit)));
        if (!option(arguments, OPTION_JSON))
            printf("%-6s %-20s %s\n", holds ? "ok" : "FAILED", result->name,
                   say("%s (%s bytes), limit %s", text_bytes(result->bytes),
                       text_count(result->bytes), text_bytes(result->limit)));
    }
    const struct diagnosis *whole = with_every_process(diagnosis, arguments, arguments->operands);
    texts deaths = deaths_in(whole);
    if (option(arguments, OPTION_JSON))
        print_json(stdout,
                   json_pack("{si sb so so}", "schema", JSON_SCHEMA, "passed",
                             all_hold && !deaths.count, "checks", checks, "deaths",
                             texts_json(deaths)),
                   true);
    if (deaths.count)
        tell_of_deaths(whole, deaths);
    // A broken limit is certain. One that held may only have been spared the rest of the run.
    if (!all_hold)
        return EXIT_LIMIT_BROKEN;
    return deaths.count ? EXIT_BAD_INPUT : 0;
}
