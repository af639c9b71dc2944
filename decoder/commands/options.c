#include "decoder/commands/options.h"

#include "decoder/names/stages.h"
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_WIDTH = 100, WIDEST = 140, NARROWEST = 50, DEFAULT_TOP = 20 };

static const struct {
    const char *name, *argument, *help;
} known[] = {
#define DESCRIBE(id, long_name, placeholder, purpose)                                              \
    {.name = (long_name), .argument = (placeholder), .help = (purpose)},
    OPTIONS(DESCRIBE)};

static bool takes(const struct command *command, int id) {
    return (command->options | TAKES(HELP)) >> id & 1;
}

static _Noreturn void print_help(const struct command *command) {
    printf("Usage: gputrace %s [OPTIONS] %s\n\n%s\n\nOptions:\n", command->name, command->operands,
           command->purpose);
    for (int id = 0; id < OPTION_COUNT; id++)
        if (takes(command, id))
            printf("  %-24s %s\n", text("--%s %s", known[id].name, either(known[id].argument, "")),
                   known[id].help);
    printf("\nExample:\n  %s\n", command->example);
    exit(0);
}

size_t choose_word(const char *what, const char *word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_is(word, words[i]))
            return i;
    fail("%s", text_unknown_word(what, word, words, count));
}

static int find_option(const struct command *command, const char *word) {
    const char *names[OPTION_COUNT];
    int ids[OPTION_COUNT];
    size_t count = 0;
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (!takes(command, id))
            continue;
        names[count] = text("--%s", known[id].name);
        ids[count++] = id;
    }
    if (text_is(word, "-o") || text_is(word, "-h"))
        word = word[1] == 'o' ? "--output" : "--help";
    return ids[choose_word("option", text("%.*s", (int)strcspn(word, "="), word), names, count)];
}

struct arguments parse_arguments(const struct command *command, char **words) {
    struct arguments arguments = {0};
    bool reads_options = true;
    if (command->default_start)
        PUSH(arguments.values[OPTION_START], command->default_start);
    for (; *words; words++) {
        const char *word = *words;
        if (reads_options && text_is(word, "--")) {
            reads_options = false;
        } else if (!reads_options || word[0] != '-' || !word[1]) {
            PUSH(arguments.operands, word);
            reads_options &= !text_begins(command->operands, "--"); // the rest is the program's own
        } else {
            int id = find_option(command, word);
            const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
            if (id == OPTION_HELP)
                print_help(command);
            if (known[id].argument && !value && !(value = *++words))
                fail("--%s needs a value: %s", known[id].name, known[id].argument);
            if (!known[id].argument && value)
                fail("--%s takes no value", known[id].name);
            PUSH(arguments.values[id], either(value, ""));
        }
    }
    if (!language_select(option(&arguments, OPTION_LANG)))
        fail("unknown language \"%s\"; it is one of: en, zh", option(&arguments, OPTION_LANG));
    return arguments;
}

const char *option(const struct arguments *arguments, enum option_id id) {
    const texts *values = &arguments->values[id];
    return values->count ? values->items[values->count - 1] : NULL;
}

int64_t number_option(const struct arguments *arguments, enum option_id id, int64_t fallback) {
    const char *value = option(arguments, id);
    char *end;
    long long number = value ? strtoll(value, &end, 10) : fallback;
    if (value && (end == value || *end || number < 0 || number > INT32_MAX))
        fail("--%s needs a whole number, not \"%s\"", known[id].name, value);
    return number;
}

// "step:3" or "step:3:backward". People also type "step 3" and "step=3".
static struct stage_choice step_from(const char *typed) {
    static const char separators[] = ":=, -";
    const char *at = typed + strlen("step");
    char *end;
    at += *at && strchr(":= ", *at);
    struct stage_choice choice = {.step = strtoull(at, &end, 10)};
    if (!choice.step || *at < '0' || *at > '9')
        fail("\"%s\" names no step; they are counted from 1, as in step:3", typed);
    if (*end)
        choice.phase = (enum gt_phase)(1 + choose_word("phase", end + strspn(end, separators),
                                                       phase_names + 1, GT_PHASE_COUNT - 1));
    return choice;
}

static void choose_moment(struct view_options *options, const char *at) {
    enum { LANDMARKS = 4 };
    const char *words[LANDMARKS + GT_PHASE_COUNT - 1] = {"peak", "tensor-peak", "failure", "end"};
    memcpy(words + LANDMARKS, phase_names + 1, sizeof words - LANDMARKS * sizeof *words);
    options->moment = AT_TIME;
    if (text_begins(at, "step")) {
        options->stage = step_from(at);
    } else if (*at < '0' || *at > '9') {
        size_t chosen = choose_word("moment", at, words, GT_COUNT(words));
        if (chosen < LANDMARKS)
            options->moment = (enum moment)(AT_PEAK + chosen);
        else
            options->stage.phase = (enum gt_phase)(chosen - LANDMARKS + 1);
    }
}

struct view_options view_options_from(const struct arguments *arguments, int fd) {
    const char *by = option(arguments, OPTION_BY);
    const char *at = option(arguments, OPTION_AT);
    struct winsize terminal = {0};
    ioctl(fd, TIOCGWINSZ, &terminal);
    struct view_options options = {
        .grouping = by ? (enum grouping)choose_word("grouping", by, grouping_names, GROUPING_COUNT)
                       : BY_LAYER,
        .what_if = option(arguments, OPTION_WHAT_IF),
        .unfold = option(arguments, OPTION_UNFOLD),
        .full_stack = option(arguments, OPTION_FULL),
        .top = (size_t)number_option(arguments, OPTION_TOP, DEFAULT_TOP),
        .device = (int)number_option(arguments, OPTION_DEVICE, -1),
        .width = terminal.ws_col ? GT_MAX(GT_MIN((int)terminal.ws_col, WIDEST), NARROWEST)
                                 : DEFAULT_WIDTH,
        .colour =
            isatty(fd) && !either(getenv("NO_COLOR"), NULL) && !text_is(getenv("TERM"), "dumb")};
    if (at)
        choose_moment(&options, at);
    options.is_detailed = by || at || options.unfold || option(arguments, OPTION_TOP);
    return options;
}
