// Writes a run as one file that needs none of its binaries.
#include "decoder/commands/commands.h"
#include "decoder/commands/output.h"
#include "decoder/evidence/kernels.h"
#include "decoder/export/redact.h"
#include "decoder/export/split_secrets.h"
#include "decoder/names/compiled_code.h"
#include "decoder/read/bundle.h"
#include "decoder/replay/all.h"
#include "decoder/util/files.h"
#include "format/facts.h"

#include <sys/stat.h>

static const char *hidden(const struct redaction *redaction, const char *string) {
    return redaction ? redact(redaction, string) : string;
}

// Such names come from code, not from the machine.
static bool begins_with_a_name(enum gt_note_kind kind) {
    switch (kind) {
    case GT_NOTE_CALL:
    case GT_NOTE_FUNCTION:
    case GT_NOTE_INSTANCE:
    case GT_NOTE_PATH:
    case GT_NOTE_KERNEL:
    case GT_NOTE_DEVICE:
    case GT_NOTE_SYMBOL:
    case GT_NOTE_FACT:
    case GT_NOTE_VENDOR:
    case GT_NOTE_POOL:
    case GT_NOTE_SHAPE:
    case GT_NOTE_RESULT:
    case GT_NOTE_GEOMETRY:
        return true;
    default:
        return false;
    }
}

enum { LONGEST_EXPRESSION = 256 };

// A dictionary's key or a large index in a Python expression may be a person's name or id.
static const char *without_keys(const char *expression) {
    enum { LONGEST_INDEX = 3 };
    const char *open = strchr(expression, '[');
    const char *close = open ? strchr(open, ']') : NULL;
    if (!close)
        return expression;
    size_t digits = strspn(open + 1, "0123456789");
    bool is_index = digits <= LONGEST_INDEX && open + 1 + digits == close;
    return text("%.*s%s]%s", (int)((is_index ? close : open + 1) - expression), expression,
                is_index ? "" : "…", without_keys(close + 1));
}

static void redact_note(const struct redaction *redaction, struct gt_note *note) {
    const char *first = text_clean(note->texts[0].data, note->texts[0].size);
    const char *second = text_clean(note->texts[1].data, note->texts[1].size);
    if (note->kind == GT_NOTE_KEEPER)
        first = without_keys(text("%.*s", LONGEST_EXPRESSION, first));
    if (!begins_with_a_name(note->kind))
        note->texts[0] = gt_text_of(redact(redaction, first));
    note->texts[1] = gt_text_of(note->kind == GT_NOTE_FACT ? redact_fact(redaction, first, second)
                                                           : redact(redaction, second));
}

static void put_note(struct gt_buffer *out, const struct redaction *redaction,
                     struct gt_note note) {
    if (redaction && (note.texts[0].size || note.texts[1].size))
        redact_note(redaction, &note);
    gt_note_put(out, &note);
}

static void put_symbols(struct gt_buffer *out, const struct redaction *redaction,
                        const struct trace *trace) {
    struct index seen = {0};
    EACH(note, trace->notes) {
        uint64_t module = note->native.module;
        uint64_t offset = note->native.offset;
        if (note->kind != GT_NOTE_NATIVE || index_get(&seen, gt_hash_pair(module, offset)))
            continue;
        index_put(&seen, gt_hash_pair(module, offset), 1);
        for (const struct source_place *symbol = symbol_at(trace, module, offset); symbol;
             symbol = symbol->caller)
            put_note(out, redaction,
                     (struct gt_note){
                         .kind = GT_NOTE_SYMBOL,
                         GT_NUMBERS(module, offset, symbol->line),
                         .texts = {gt_text_of(symbol->function), gt_text_of(symbol->file)}});
    }
    EACH(code, trace->unusable_code) {
        uint64_t numbers[GT_TARGET_LIMIT + 2] = {code->module, code->architecture};
        memcpy(numbers + 2, code->targets.items, sizeof code->targets.items);
        put_note(out, redaction,
                 (struct gt_note){
                     .kind = GT_NOTE_NO_CODE,
                     .count = code->targets.count + 2,
                     .numbers = numbers,
                 });
    }
}

static void put_compiled_results(struct gt_buffer *out, const struct redaction *redaction,
                                 const struct trace *trace) {
    struct index seen = {0};
    EACH(note, trace->notes) {
        uint64_t function = note->python.function;
        uint64_t key = gt_hash_pair(function, note->python.line);
        if (note->kind != GT_NOTE_PYTHON || index_get(&seen, key) ||
            !is_compiled_code(note_of(trace, function, GT_NOTE_FUNCTION)->detail))
            continue;
        index_put(&seen, key, 1);
        const char *result = result_of_compiled_line(trace, function, note->python.line);
        if (result)
            put_note(out, redaction,
                     (struct gt_note){.kind = GT_NOTE_RESULT,
                                      GT_NUMBERS(function, note->python.line),
                                      .texts = {gt_text_of(result)}});
    }
}

static void pack_trace(struct bundle_writer *writer, const struct redaction *redaction,
                       struct trace *trace) {
    trace_load(trace);
    image_read_ring(&trace->image, 0, UINT64_MAX, &trace->image.ring);
    struct gt_buffer notes = {0};
    struct gt_note_reader reader = {
        .stream = gt_cursor_over(trace->image.notes.data, trace->image.notes.size)};
    struct index clean_pieces = redaction ? hide_split_secrets(trace) : (struct index){0};
    for (struct gt_note note; gt_note_next(&reader, &note);) {
        if (note.kind == GT_NOTE_TEXT && index_get(&clean_pieces, note.id))
            note.texts[1] = gt_text_of(index_pointer(&clean_pieces, note.id));
        if (note.kind != GT_NOTE_SYMBOL && note.kind != GT_NOTE_NO_CODE &&
            note.kind != GT_NOTE_RESULT)
            put_note(&notes, redaction, note);
    }
    put_symbols(&notes, redaction, trace);
    put_compiled_results(&notes, redaction, trace);
    if (redaction)
        gt_note_put(&notes,
                    &(struct gt_note){.kind = GT_NOTE_FACT,
                                      .texts = {gt_text_of(GT_FACT_REDACTED), gt_text_of("yes")}});
    require_memory(!notes.failed);
    bundle_add_trace(writer, &trace->image, &notes, trace->image.problems);
    gt_buffer_deinit(&notes);
    trace_unload(trace);
}

int command_pack(const struct arguments *arguments) {
    struct run *run = open_selected(arguments, arguments->operands);
    struct process **processes = replay_all(run, &(struct replay_options){0});
    for (size_t i = 0; i < run->traces.count; i++)
        examine_binaries(processes[i]);
    struct redaction names = redaction_for(run);
    const struct redaction *redaction = option(arguments, OPTION_REDACT) ? &names : NULL;
    const char *path = output_path(arguments, run, BUNDLE_SUFFIX, true);
    umask(077);
    FILE *file = output_open(path);
    struct bundle_writer writer = bundle_begin(file);
    EACH(trace, run->traces)
        pack_trace(&writer, redaction, *trace);
    EACH(status, run->statuses) {
        struct run_status copy = *status;
        copy.host = hidden(redaction, copy.host);
        bundle_add_status(&writer, &copy);
    }
    EACH(problem, run->problems)
        bundle_add_problem(&writer, hidden(redaction, *problem));
    bundle_end(&writer);
    output_finish(file, path);
    return 0;
}
