// Feeds an input to the parser that GPUTRACE_FUZZ names, and what comes of it to every later stage.
#include "decoder/attribute/rule_file.h"
#include "decoder/export/formats.h"
#include "decoder/export/redact.h"
#include "decoder/read/bundle.h"
#include "decoder/read/torch_snapshot.h"
#include "decoder/render/diff.h"
#include "decoder/render/report.h"
#include "decoder/render/report_json.h"
#include "decoder/render/timeline.h"
#include "decoder/render/viewer.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

static FILE *nowhere;
static struct run *run;
static process_list processes;
static rule_files rules;

static void print_all(FILE *out, const struct diagnosis *diagnosis,
                      const struct view_options *options) {
    print_report(out, diagnosis, options);
    print_timeline(out, diagnosis, options);
    print_json(out, report_json(diagnosis, options), false);
}

static void view(FILE *out, const struct diagnosis *diagnosis, const struct view_options *options) {
    (void)options;
    write_viewer(out, diagnosis);
}

// The size picks what is done with the run, so that all of it gets its share of inputs.
static void put_to_use(size_t size) {
    exporter *const outputs[] = {print_all,       view,         export_csv,  export_folded,
                                 export_perfetto, export_pprof, export_torch};
    struct view_options options = {.grouping = (enum grouping)(size % GROUPING_COUNT),
                                   .moment = (enum moment)(size % 3),
                                   .is_detailed = size % 2,
                                   .what_if = size % 5 == 0,
                                   .top = 20,
                                   .device = -1,
                                   .width = 100};
    struct side side = {0};
    EACH(trace, run->traces)
        PUSH(processes, replay(run, *trace,
                               &(struct replay_options){.history_intervals = 16,
                                                        .after_event = gather_call,
                                                        .context = &side.calls}));
    side.diagnosis = diagnose(run, processes, rules, 1);
    outputs[size % GT_COUNT(outputs)](nowhere, side.diagnosis, &options);
    process_list only_first = {.items = processes.items, .count = GT_MIN(processes.count, 1U)};
    struct side first = {.diagnosis = diagnose(run, only_first, rules, 1)};
    struct comparison comparison = compare((struct side[]){first, side}, false);
    print_comparison(nowhere, &comparison, &options);
    if (size % 16 == 0 && run->traces.count) {
        struct redaction redaction = redaction_for(run);
        EACH(known, run->traces.items[0]->facts)
            redact_fact(&redaction, known->key, known->value);
    }
}

static const char *file_with(const uint8_t *data, size_t size) {
    static int fd;
    fd = fd ? fd : memfd_create("input", 0);
    if (ftruncate(fd, 0) != 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
        abort();
    return text("/proc/self/fd/%d", fd);
}

static void fuzz_trace(const uint8_t *data, size_t size) {
    if (!run_add(run, file_with(data, size)))
        put_to_use(size);
}

static void fuzz_snapshot(const uint8_t *data, size_t size) {
    if (!torch_snapshot_read(run, file_with(data, size)))
        put_to_use(size);
}

static void fuzz_bundle(const uint8_t *data, size_t size) {
    if (!bundle_decode(run, gt_cursor_over(data, size)))
        put_to_use(size);
}

static void fuzz_rules(const uint8_t *data, size_t size) {
    struct rule_file file = {.name = "fuzz.ini"};
    struct frame frames[] = {
        {.function = "nn::Linear::run", .file = "linear.cpp", .library = "/lib/libnn.so"},
        {.function = "Net.forward",
         .file = "/x/site-packages/net/a.py",
         .library = "",
         .is_python = true}};
    char *content = arena_alloc(size + 1);
    if (size)
        memcpy(content, data, size);
    if (rule_file_parse(&file, content, size, USER_PRIORITY))
        return;
    EACH(rule, file.rules)
        for (size_t i = 0; i < GT_COUNT(frames); i++)
            rule_matches_frame(rule, &frames[i]);
}

static bool read_input(const void *source, uint64_t position, void *out, size_t size) {
    struct gt_cursor cursor = *(const struct gt_cursor *)source;
    gt_cursor_take(&cursor, position);
    return gt_cursor_read(&cursor, out, size);
}

static void fuzz_fatbin(const uint8_t *data, size_t size) {
    struct gt_cursor input = gt_cursor_over(data, size);
    struct gt_targets targets = {0};
    gt_image_targets(read_input, &input, 0, &targets);
    gt_fatbin_targets(read_input, &input, 0, &targets);
    gt_fatbin_inspect(read_input, &input, 0);
    gt_targets_run_on(&targets, (unsigned)size % 130);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const names[] = {"trace", "bundle", "rules", "fatbin", "snapshot"};
    void (*const targets[])(const uint8_t *, size_t) = {fuzz_trace, fuzz_bundle, fuzz_rules,
                                                        fuzz_fatbin, fuzz_snapshot};
    static size_t target;
    if (!nowhere) {
        nowhere = fopen("/dev/null", "w");
        while (!text_is(names[target], getenv("GPUTRACE_FUZZ")))
            if (++target == GT_COUNT(names))
                abort();
        rules = rules_load((texts){0});
        free_what_input_took();
    }
    run = NEW(struct run);
    run->name = "fuzz";
    processes = (process_list){0};
    if (!setjmp(refusal))
        targets[target](data, size);
    EACH(process, processes)
        process_release(*process);
    EACH(trace, run->traces)
        image_release(&(*trace)->image);
    free_what_input_took();
    return 0;
}
