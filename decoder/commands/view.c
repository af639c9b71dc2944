// The commands that take two runs: diff, and view, which also takes one.
#include "decoder/commands/commands.h"
#include "decoder/commands/output.h"
#include "decoder/render/diff.h"
#include "decoder/render/viewer.h"
#include "decoder/util/files.h"

#include <unistd.h>

static struct comparison compare_operands(const struct arguments *arguments) {
    struct side *sides = NEW_ARRAY(struct side, 2);
    for (int i = 0; i < 2; i++)
        sides[i].diagnosis =
            analyse(open_selected(arguments, (texts){&arguments->operands.items[i], 1}), arguments,
                    (struct replay_options){.observe = gather_step, .context = &sides[i].steps});
    return compare(sides, option(arguments, OPTION_UNFOLD));
}

int command_diff(const struct arguments *arguments) {
    if (arguments->operands.count != 2)
        fail("diff needs two runs, as in: gputrace diff native.gtpack wsl.gtpack");
    struct view_options options = view_options_from(arguments, STDOUT_FILENO);
    struct comparison comparison = compare_operands(arguments);
    if (option(arguments, OPTION_JSON))
        print_json(stdout, comparison_json(&comparison), true);
    else
        print_comparison(stdout, &comparison, &options);
    return 0;
}

static struct bilingual in_each_language(const struct diagnosis *diagnosis,
                                         const struct arguments *arguments) {
    struct bilingual both;
    for (int language = 0; language < LANGUAGE_COUNT; language++) {
        language_select(language_names[language]);
        both.in[language] = diagnose_as_asked(diagnosis->run, diagnosis->processes, arguments);
    }
    language_select(option(arguments, OPTION_LANG));
    return both;
}

int command_view(const struct arguments *arguments) {
    if (arguments->operands.count > 2)
        fail("view takes one run, or two to compare; to join more folders, pack them first");
    bool compares = arguments->operands.count == 2;
    struct comparison comparison = {0};
    if (compares)
        comparison = compare_operands(arguments);
    else
        comparison.diagnoses[0] = analyse(open_selected(arguments, arguments->operands), arguments,
                                          (struct replay_options){0});
    struct bilingual runs[2];
    for (int i = 0; i <= compares; i++)
        runs[i] = in_each_language(comparison.diagnoses[i], arguments);
    const char *path = output_path(arguments, comparison.diagnoses[0]->run,
                                   compares ? "-diff.html" : ".html", false);
    FILE *file = output_open(path);
    write_viewer(file, runs, compares ? &comparison : NULL);
    output_finish(file, path);
    return 0;
}
