#include "decoder/commands/commands.h"
#include "decoder/commands/output.h"
#include "decoder/export/formats.h"
#include "decoder/util/files.h"

static const struct {
    const char *name, *suffix;
    exporter *write;
    bool is_binary;
} formats[] = {
    {"perfetto", ".perfetto.json", export_perfetto},
    {"pprof", ".pb", export_pprof, true},
    {"torch", ".pickle", export_torch, true},
    {"folded", ".folded", export_folded},
    {"csv", ".csv", export_csv},
};

int command_export(const struct arguments *arguments) {
    const char *names[GT_COUNT(formats)];
    for (size_t i = 0; i < GT_COUNT(formats); i++)
        names[i] = formats[i].name;
    if (!arguments->operands.count)
        fail("export needs a format: %s",
             text_join((texts){names, GT_COUNT(names)}, ", ", SIZE_MAX));
    size_t format = choose_word("format", arguments->operands.items[0], names, GT_COUNT(names));
    struct arguments rest = *arguments;
    rest.operands = (texts){arguments->operands.items + 1, arguments->operands.count - 1};
    const struct diagnosis *diagnosis = analyse_operands(&rest);
    struct view_options options = view_options_from(arguments, -1);
    const char *path =
        output_path(&rest, diagnosis->run, formats[format].suffix, formats[format].is_binary);
    FILE *file = output_open(path);
    formats[format].write(file, diagnosis, &options);
    output_finish(file, path);
    if (diagnosis->damage.count)
        fprintf(stderr, "gputrace: %s\n",
                say("PARTIAL REPORT: %s.", text_join(diagnosis->damage, "; ", 3)));
    return 0;
}
