// Says whether a command fits on a card, or with which value at most, by rehearsing it.
#include "decoder/attribute/rule_file.h"
#include "decoder/commands/commands.h"
#include "decoder/commands/job.h"
#include "decoder/commands/launch.h"
#include "decoder/commands/trial.h"
#include "decoder/rehearse/answer.h"
#include "decoder/rehearse/search.h"

#include <inttypes.h>
#include <unistd.h>

static const char placeholder[] = "{}";

struct fitting {
    const struct arguments *arguments;
    struct rehearsal rehearsal;
    const char *folder;
};

static struct fit_outcome try_on_card(const struct fitting *fitting, texts command,
                                      const char *folder, const char *title) {
    return outcome_of(&fitting->rehearsal.card,
                      run_trial(fitting->arguments, fitting->rehearsal, command, folder, title),
                      NULL);
}

// A full allocator acts otherwise, so the fit is judged at the card's size, and the need apart.
static struct fit_outcome with_whole_need(const struct fitting *fitting, texts command,
                                          struct fit_outcome outcome) {
    if (!is_worth_overdrawing(&outcome) || outcome.on_card->has_spent_input)
        return outcome;
    struct rehearsal rehearsal = fitting->rehearsal;
    rehearsal.may_overdraw = true;
    fprintf(stderr, "gputrace: %s\n",
            tr("it does not fit. Once more with room to spare, to find what it needs."));
    return outcome_of(&rehearsal.card, outcome.on_card,
                      run_trial(fitting->arguments, rehearsal, command,
                                text("%s/peak", outcome.on_card->folder),
                                tr("with room to spare")));
}

static texts with_value(texts command, int64_t value) {
    texts words = {0};
    EACH(word, command)
        PUSH(words, text_replace(*word, placeholder, text("%" PRId64, value)));
    return words;
}

static struct search search_from(const struct arguments *arguments, uint64_t capacity) {
    const char *range = option(arguments, OPTION_SEARCH);
    struct search search = {.capacity = capacity};
    int length = 0;
    if (sscanf(range, " %9" SCNd64 " .. %9" SCNd64 " %n", &search.low, &search.high, &length) !=
            2 ||
        range[length] || search.low < 0)
        fail("--search needs two whole numbers, as in 1..64, not \"%s\"", range);
    if (search_is_over(&search))
        fail("--search needs the lower number first, as in %" PRId64 "..%" PRId64, search.high,
             search.low);
    if (!strstr(text_join(arguments->operands, " ", SIZE_MAX), placeholder))
        fail("--search needs {} where the number goes, as in: python train.py --batch {}");
    return search;
}

static void find_largest(const struct fitting *fitting, struct search search,
                         struct fit_answer *answer) {
    texts command = fitting->arguments->operands;
    int64_t highest = search.high;
    while (!search_is_over(&search)) {
        int64_t value = search_next(&search);
        const char *title = text("{} = %" PRId64, value);
        struct fit_outcome outcome =
            try_on_card(fitting, with_value(command, value),
                        text("%s/%" PRId64, fitting->folder, value), title);
        if (outcome.on_card->has_spent_input)
            fail("--search runs the command several times, and a pipe can be read only once; give "
                 "its input as a file, with <");
        fprintf(stderr, "gputrace: %s: %s\n", title, outcome_title(&answer->card, &outcome));
        PUSH(answer->attempts, (struct attempt){value, outcome});
        if (outcome.fit != FIT_NO || answer->attempts.count == 1) {
            answer->outcome = outcome;
            answer->value = value;
        }
        if (outcome.fit == FIT_UNKNOWN)
            return;
        search_learn(&search, value, outcome.fit == FIT_YES, outcome.need.bytes);
    }
    answer->is_highest = answer->value == highest;
    answer->outcome = with_whole_need(fitting, with_value(command, answer->value), answer->outcome);
}

static void check_usage(const struct arguments *arguments) {
    if (!arguments->operands.count || !option(arguments, OPTION_GPU))
        fail(
            "fit needs a card and a command, as in: gputrace fit --gpu rtx4090 -- python train.py");
    if (!strstr(arguments->operands.items[0], placeholder) &&
        refusal_to_run(arguments->operands.items[0]))
        exit(EXIT_BAD_INPUT);
    number_option(arguments, OPTION_PATIENCE, 0);
    number_option(arguments, OPTION_TIME_LIMIT, 0);
    rules_load(arguments->values[OPTION_RULES]);
    shim_path();
}

int command_fit(const struct arguments *arguments) {
    check_usage(arguments);
    struct fit_answer answer = {.card = card_named(option(arguments, OPTION_GPU))};
    bool searches = option(arguments, OPTION_SEARCH);
    struct search search =
        searches ? search_from(arguments, answer.card.bytes) : (struct search){0};
    leave_inherited_children();
    struct job job = job_create(arguments, NULL);
    struct fitting fitting = {arguments, rehearsal_plan(arguments, answer.card, job.folder),
                              job.shown_folder};
    if (searches)
        find_largest(&fitting, search, &answer);
    else
        answer.outcome = with_whole_need(
            &fitting, arguments->operands,
            try_on_card(&fitting, arguments->operands, fitting.folder, card_title(&answer.card)));
    struct view_options options = view_options_from(arguments, STDOUT_FILENO);
    if (option(arguments, OPTION_JSON)) {
        print_json(stdout, answer_json(&answer, &options), true);
    } else {
        fputc('\n', stderr);
        print_answer(stdout, &answer, &options);
    }
    return (int)answer.outcome.fit;
}
