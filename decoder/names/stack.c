#include "decoder/names/stack.h"

#include "decoder/names/compiled_code.h"
#include "decoder/names/gpu_code.h"
#include "decoder/names/modules.h"
#include "decoder/util/functions.h"
#include "format/facts.h"

#include <inttypes.h>

enum { DEPTH_LIMIT = 1024 };

typedef LIST(struct frame *) frames;

// A bundle never looks at this machine's files, so it reads the same everywhere.
static struct binary *binary_of(const struct trace *trace, uint64_t module) {
    const struct note *note = note_of(trace, module, GT_NOTE_MODULE);
    return text_begins(note->path, "/") && !trace->image.is_packed
               ? binary_open(note->path, note->detail)
               : NULL;
}

const struct source_place *symbol_at(const struct trace *trace, uint64_t module, uint64_t offset) {
    struct binary *binary = binary_of(trace, module);
    return binary ? binary_symbol(binary, offset) : packed_symbol(trace, module, offset);
}

const struct gt_targets *unusable_code_of(struct trace *trace, uint64_t module,
                                          unsigned architecture) {
    EACH(known, trace->unusable_code)
        if (known->module == module && known->architecture == architecture)
            return &known->targets;
    struct binary *binary = binary_of(trace, module);
    if (!binary)
        return NULL;
    struct code_fit fit =
        fit_of_code(binary, architecture, fact_number(trace, GT_FACT_DRIVER_VERSION));
    if (!fit.lacks_code)
        return NULL;
    struct unusable_code *found = APPEND(trace->unusable_code);
    *found = (struct unusable_code){
        .module = module, .architecture = architecture, .targets = fit.unusable.targets};
    return &found->targets;
}

static bool is_python_itself(const struct trace *trace, const char *library) {
    bool is_python_process = fact(trace, GT_FACT_PYTHON_VERSION);
    return is_python_process && (text_matches("libpython3*", base_name(library)) ||
                                 text_matches("python*", base_name(library)));
}

// Many nodes name one address, and share its frames.
static frames *frames_at(const struct trace *trace, uint64_t module, uint64_t offset) {
    struct index *known = &trace->names->frames_by_address;
    uint64_t key = gt_hash_pair(module, offset);
    frames *list = index_pointer(known, key);
    if (list)
        return list;
    list = NEW(frames);
    index_put(known, key, (uintptr_t)list);
    const char *library = module_path(trace, module);
    const struct source_place *symbol = symbol_at(trace, module, offset);
    do {
        struct frame *frame = NEW(struct frame);
        *frame = (struct frame){.function = symbol ? either(symbol->function, NULL) : NULL,
                                .file = symbol ? symbol->file : "",
                                .library = library,
                                .line = symbol ? symbol->line : 0,
                                .offset = offset,
                                .module = module,
                                .is_interpreter = is_python_itself(trace, library)};
        PUSH(*list, frame);
    } while (symbol && (symbol = symbol->caller) && list->count < DEPTH_LIMIT);
    return list;
}

// Before 3.11 a function's name lacks its class, which `self` may tell.
static struct frame *python_frame(const struct trace *trace, const struct note *node) {
    struct index *known = &trace->names->frame_by_line;
    uint64_t key =
        gt_hash_pair(gt_hash_pair(node->python.function, node->python.line), node->python.instance);
    if (index_get(known, key))
        return index_pointer(known, key);
    struct note function = *note_of(trace, node->python.function, GT_NOTE_FUNCTION);
    const char *class_name = note_of(trace, node->python.instance, GT_NOTE_INSTANCE)->text;
    const char *name = either(function.text, "?");
    struct frame *frame = NEW(struct frame);
    *frame = (struct frame){
        .function = *class_name && !strchr(name, '.') ? text("%s.%s", class_name, name) : name,
        .file = function.detail,
        .library = "",
        .line = node->python.line,
        .is_python = true,
        .is_compiled = is_compiled_code(function.detail)};
    if (frame->is_compiled)
        frame->result = result_of_compiled_line(trace, node->python.function, node->python.line);
    index_put(known, key, (uintptr_t)frame);
    return frame;
}

// Adds the frames of one call of the interpreter, or of all that are left.
static uint64_t add_python(const struct trace *trace, struct stack *stack, uint64_t id, bool all) {
    for (struct note node;
         (node = *note_of(trace, id, GT_NOTE_PYTHON)).kind && stack->frames.count < DEPTH_LIMIT;) {
        id = node.python.caller;
        PUSH(stack->frames, python_frame(trace, &node));
        if (node.python.starts_interpreter_call && !all)
            return id;
    }
    return 0;
}

static void merge(const struct trace *trace, struct stack *stack, frames native, uint64_t python) {
    size_t last_call = native.count;
    size_t first_interpreter = native.count;
    bool has_python = note_of(trace, python, GT_NOTE_PYTHON)->kind;
    for (size_t i = native.count; i-- > 0;) {
        if (last_call == native.count &&
            text_begins(native.items[i]->function, "_PyEval_EvalFrameDefault"))
            last_call = i;
        if (native.items[i]->is_interpreter)
            first_interpreter = i;
    }
    // Without the interpreter's symbols, all of Python goes where the interpreter begins.
    if (last_call == native.count)
        last_call = first_interpreter;
    for (size_t i = 0; i < native.count; i++) {
        struct frame *frame = native.items[i];
        if (i == last_call || text_begins(frame->function, "_PyEval_EvalFrameDefault"))
            python = add_python(trace, stack, python, i == last_call);
        if (!has_python || !frame->is_interpreter)
            PUSH(stack->frames, frame);
    }
    add_python(trace, stack, python, true); // carried from the thread that queued the work
}

static const char *component_name(uint64_t id) {
    static const char *const names[] = {
        [3] = "HCCL",       [6] = "DVPP",      [7] = "RUNTIME", [22] = "DEVMM", [28] = "HCCP",
        [31] = "PROFILING", [33] = "APP",      [36] = "AICPU",  [38] = "TDT",   [39] = "FE",
        [45] = "GE",        [48] = "ASCENDCL", [57] = "TBE",    [63] = "OP",    [75] = "MBUFF"};
    return id < GT_COUNT(names) && names[id] ? names[id] : text("module %" PRIu64, id);
}

struct scope scope_of(const struct trace *trace, uint64_t id) {
    struct note note = *note_of(trace, id, GT_NOTE_SCOPE);
    struct scope scope = {.name = note.text};
    if (note.scope.kind <= GT_SCOPE_OPERATOR)
        scope.kind = (enum gt_scope_kind)note.scope.kind;
    if (scope.kind == GT_SCOPE_PARAMETER || scope.kind == GT_SCOPE_BUFFER)
        scope.name = either(instance_name(trace, note.scope.subject), note.text);
    else if (scope.kind == GT_SCOPE_COMPONENT)
        scope.name = component_name(note.scope.subject);
    return scope;
}

static void add_module(const struct trace *trace, struct stack *stack, uint64_t instance) {
    const char *name = instance ? instance_name(trace, instance) : NULL;
    const struct note *note = note_of(trace, instance, GT_NOTE_INSTANCE);
    if (name)
        PUSH(stack->modules,
             (struct running_module){.name = name, .class_name = note->text, .path = note->path});
}

static void add_modules(const struct trace *trace, struct stack *stack, const struct note *site) {
    add_module(trace, stack, site->site.layer);
    size_t depth = 0;
    for (uint64_t id = site->site.layer ? 0 : site->site.python; id && depth++ < DEPTH_LIMIT;) {
        struct note node = *note_of(trace, id, GT_NOTE_PYTHON);
        add_module(trace, stack, node.python.instance);
        id = node.python.caller;
    }
}

// All the sites of one stack share its list of frames.
static void add_frames(const struct trace *trace, struct stack *stack, const struct note *site) {
    uint64_t key = gt_hash_pair(site->site.native, site->site.python);
    const struct stack *sibling = index_pointer(&trace->names->stack_by_frames, key);
    if (sibling) {
        stack->frames = sibling->frames;
        return;
    }
    frames native = {0};
    for (struct note node = *note_of(trace, site->site.native, GT_NOTE_NATIVE);
         node.kind && native.count < DEPTH_LIMIT;
         node = *note_of(trace, node.native.caller, GT_NOTE_NATIVE)) {
        frames *found = frames_at(trace, node.native.module, node.native.offset);
        EACH(frame, *found)
            PUSH(native, *frame);
    }
    merge(trace, stack, native, site->site.python);
    index_put(&trace->names->stack_by_frames, key, (uintptr_t)stack);
}

static void add_scope(struct stack *stack, struct scope scope) {
    if (scope.kind == GT_SCOPE_BACKWARD)
        stack->is_of_backward = true;
    else
        PUSH(stack->scopes, scope);
}

const struct frame *function_at(const struct trace *trace, uint64_t native) {
    struct note node = *note_of(trace, native, GT_NOTE_NATIVE);
    const frames *found =
        node.kind ? frames_at(trace, node.native.module, node.native.offset) : NULL;
    return found ? found->items[found->count - 1] : NULL;
}

struct stack *stack_of(const struct trace *trace, uint64_t site) {
    struct note note = *note_of(trace, site, GT_NOTE_SITE);
    uint64_t key = note.kind ? site : 0;
    struct stack *stack = index_pointer(&trace->names->stack_by_site, key);
    if (stack)
        return stack;
    stack = NEW(struct stack);
    index_put(&trace->names->stack_by_site, key, (uintptr_t)stack);
    add_frames(trace, stack, &note);
    add_modules(trace, stack, &note);
    size_t depth = 0;
    for (uint64_t id = note.site.scope;
         note_of(trace, id, GT_NOTE_SCOPE)->kind && depth++ < DEPTH_LIMIT;
         id = note_of(trace, id, GT_NOTE_SCOPE)->scope.parent)
        add_scope(stack, scope_of(trace, id));
    return stack;
}

const char *frame_name(const struct frame *frame) {
    if (frame->function)
        return frame->function;
    return text("%s%s0x%" PRIx64, base_name(frame->library), *frame->library ? "+" : "",
                frame->offset);
}

const char *frame_text(const struct frame *frame, bool in_full) {
    if (*frame->file)
        return text("%s (%s:%" PRIu64 ")", frame_name(frame),
                    in_full ? frame->file : base_name(frame->file), frame->line);
    return frame->function ? text("%s (%s)", frame->function, base_name(frame->library))
                           : frame_name(frame);
}

const char *kernel_name(const struct trace *trace, uint64_t kernel) {
    const char *symbol = note_of(trace, kernel, GT_NOTE_KERNEL)->text;
    if (!text_begins(symbol, "_Z"))
        return either(symbol, NULL);
    struct index *known = &trace->names->kernel_names;
    if (!index_get(known, kernel))
        index_put(known, kernel, (uintptr_t)short_name(symbol));
    return index_pointer(known, kernel);
}
