#include "decoder/read/torch_sites.h"

#include "decoder/util/functions.h"

enum { DEEPEST = 1024 };

// Stand-ins for the C++ frames that a stack of Python's alone leaves out.
static const char allocator_frame[] = "CachingAllocator::malloc";
static const char engine_frame[] = "torch::autograd::Engine::thread_main";

enum language { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_PYTHON };

struct frame {
    const char *name, *file;
    enum language language;
    uint32_t function;   // a Python frame's note, or a C++ frame's made-up offset
    enum gt_phase phase; // that it shows to be going on
    bool is_allocator, is_node;
};

struct chain {
    const struct frame *items[DEEPEST + 2]; // innermost first
    uint64_t lines[DEEPEST + 2];            // of Python's
    size_t count;
};

// Gives the id of the note with this content, and writes it if it is new.
static uint32_t id_of(struct torch_sites *sites, struct gt_note note) {
    uint64_t key = gt_hash_bytes(note.kind, note.numbers, note.count * sizeof *note.numbers);
    for (size_t i = 0; i < GT_NOTE_TEXTS; i++)
        key = gt_hash_bytes(gt_hash_pair(key, i), note.texts[i].data, note.texts[i].size);
    note.id = (uint32_t)index_get(&sites->notes_by_content, key);
    sites->is_full |= !note.id && sites->last_id + 1 >= GT_NOTE_ID_LIMIT;
    if (note.id || sites->is_full)
        return note.id;
    note.id = ++sites->last_id;
    index_put(&sites->notes_by_content, key, note.id);
    gt_note_put(sites->notes, &note);
    return note.id;
}

struct torch_sites torch_sites_begin(struct pickle *pickle, struct gt_buffer *notes) {
    return (struct torch_sites){
        .notes = notes,
        .filename = pickled_key(pickle, "filename"),
        .line = pickled_key(pickle, "line"),
        .name = pickled_key(pickle, "name"),
        .allocator_library = 1,
        .other_library = 2,
        .last_id = 2,
    };
}

// A snapshot does not say which library a frame is in. All count as PyTorch's.
void torch_sites_end(struct torch_sites *sites) {
    const char *allocator = sites->is_of_npu ? "libtorch_npu.so" : "libc10_cuda.so";
    gt_note_put(sites->notes, &(struct gt_note){.kind = GT_NOTE_MODULE,
                                                .id = sites->allocator_library,
                                                .texts = {gt_text_of(allocator)}});
    gt_note_put(sites->notes, &(struct gt_note){.kind = GT_NOTE_MODULE,
                                                .id = sites->other_library,
                                                .texts = {gt_text_of("libtorch.so")}});
}

// Frames of all languages come in one list, with nothing but their texts to tell them apart.
static enum language language_of(const char *name, const char *file, bool has_line) {
    static const char *const native_files[] = {"*.c", "*.h", "*.S", "*.cc", "*.cpp", "*.cu", "??"};
    if (strstr(name, "::") || strchr(name, '('))
        return LANGUAGE_CXX;
    for (size_t i = 0; i < GT_COUNT(native_files); i++)
        if (text_matches(native_files[i], file))
            return LANGUAGE_C;
    return *file && (has_line || text_matches("*.py", file)) ? LANGUAGE_PYTHON : LANGUAGE_C;
}

static uint64_t library_of(const struct torch_sites *sites, const struct frame *frame) {
    return frame->is_allocator ? sites->allocator_library : sites->other_library;
}

static void describe_native(struct torch_sites *sites, struct frame *frame) {
    frame->name = short_name_of_demangled(frame->name);
    frame->is_allocator = strstr(frame->name, "CachingAllocator::");
    if (text_begins(frame->name, "torch::autograd::Engine::"))
        frame->phase = GT_PHASE_BACKWARD;
    frame->is_node = text_matches("torch::autograd::generated::*Backward*::apply", frame->name);
    frame->function = (uint32_t)sites->frames.map.count + 1;
    gt_note_put(sites->notes, &(struct gt_note){
                                  .kind = GT_NOTE_SYMBOL,
                                  GT_NUMBERS(library_of(sites, frame), frame->function),
                                  .texts = {gt_text_of(frame->name)},
                              });
}

static void describe_python(struct torch_sites *sites, struct frame *frame) {
    frame->file = text_replace(frame->file, "\\", "/"); // rules know no other separator
    if (text_matches("*/torch/optim/*", frame->file) && !text_is(frame->name, "__init__"))
        frame->phase = GT_PHASE_OPTIMIZER;
    else if (text_is(frame->name, "_call_impl"))
        frame->phase = GT_PHASE_FORWARD;
    frame->function =
        id_of(sites, (struct gt_note){.kind = GT_NOTE_FUNCTION,
                                      .texts = {gt_text_of(frame->name), gt_text_of(frame->file)}});
}

// The texts are a pickle's or constants, so their addresses tell them apart.
static const struct frame *frame_of(struct torch_sites *sites, const char *name, const char *file,
                                    bool has_line) {
    uint64_t key = gt_hash_pair(gt_hash_pair((uintptr_t)name, (uintptr_t)file), has_line);
    struct frame *frame = index_pointer(&sites->frames, key);
    if (frame)
        return frame;
    frame = NEW(struct frame);
    *frame =
        (struct frame){.name = name, .file = file, .language = language_of(name, file, has_line)};
    sites->is_of_npu |= strstr(name, "c10_npu::") || strstr(file, "/torch_npu/");
    if (frame->language == LANGUAGE_CXX)
        describe_native(sites, frame);
    else if (frame->language == LANGUAGE_PYTHON)
        describe_python(sites, frame);
    index_put(&sites->frames, key, (uintptr_t)frame);
    return frame;
}

static uint32_t innermost_node(struct torch_sites *sites, const struct chain *chain) {
    uint32_t caller = 0;
    for (size_t i = chain->count; i-- > 0;) {
        const struct frame *frame = chain->items[i];
        uint64_t python[] = {caller, frame->function, chain->lines[i]};
        uint64_t native[] = {caller, library_of(sites, frame), frame->function};
        bool is_python = frame->language == LANGUAGE_PYTHON;
        caller = id_of(sites, (struct gt_note){.kind = is_python ? GT_NOTE_PYTHON : GT_NOTE_NATIVE,
                                               .numbers = is_python ? python : native,
                                               .count = GT_COUNT(python)});
    }
    return caller;
}

static uint32_t scope_of(struct torch_sites *sites, uint32_t parent, enum gt_scope_kind kind,
                         const char *name) {
    return id_of(sites, (struct gt_note){.kind = GT_NOTE_SCOPE,
                                         GT_NUMBERS(parent, kind),
                                         .texts = {gt_text_of(name)}});
}

struct stack {
    struct chain native, python;
    const char *layer;
    enum gt_phase phase;
    bool calls_module; // as a backward pass does when it recomputes
};

static const struct torch_site *site_of(struct torch_sites *sites, struct stack *stack) {
    struct chain *native = &stack->native;
    if (!native->count)
        native->items[native->count++] = frame_of(sites, allocator_frame, "", false);
    bool is_of_backward = stack->phase == GT_PHASE_BACKWARD;
    if (is_of_backward)
        native->items[native->count++] = frame_of(sites, engine_frame, "", false);
    uint32_t native_node = innermost_node(sites, native);
    uint32_t python_node = innermost_node(sites, &stack->python);
    uint32_t scope = stack->layer ? scope_of(sites, 0, GT_SCOPE_RANGE, stack->layer) : 0;
    struct torch_site *site = NEW(struct torch_site);
    site->id = site->id_for_gradients = id_of(
        sites, (struct gt_note){.kind = GT_NOTE_SITE, GT_NUMBERS(native_node, python_node, scope)});
    if (is_of_backward) {
        scope = scope_of(sites, scope, GT_SCOPE_BACKWARD, "");
        site->id = id_of(sites, (struct gt_note){.kind = GT_NOTE_SITE,
                                                 GT_NUMBERS(native_node, python_node, scope)});
    }
    site->phase = stack->phase;
    return site;
}

// PyTorch puts Python's frames in order, but from Python 3.11 not in their places among the others.
// So of those only the ones that come first are kept.
static void add_frame(struct stack *stack, const struct frame *frame, uint64_t line) {
    struct chain *native = &stack->native;
    if (frame->phase == GT_PHASE_BACKWARD || !stack->phase)
        stack->phase = frame->phase;
    stack->calls_module |= frame->phase == GT_PHASE_FORWARD;
    if (frame->is_node && !stack->layer)
        stack->layer = text("backward: %s", class_of(frame->name));
    if (frame->language == LANGUAGE_PYTHON) {
        stack->python.lines[stack->python.count] = line;
        stack->python.items[stack->python.count++] = frame;
    }
    if (frame->language != LANGUAGE_CXX || stack->python.count || stack->phase)
        return;
    if (frame->is_allocator && native->count && !native->items[0]->is_allocator)
        native->count = 0; // those only took the stack
    native->items[native->count++] = frame;
}

// Autograd's threads enter Python in PyTorch's own files, and a program never does.
static bool begins_in_torch(const struct chain *python) {
    return python->count && text_matches("*/torch/*", python->items[python->count - 1]->file);
}

const struct torch_site *torch_site_of(struct torch_sites *sites, pickled frames) {
    struct pickled_items list = pickled_items(frames, PICKLED_LIST);
    const struct torch_site *site = index_pointer(&sites->by_list, (uintptr_t)list.items);
    if (site || !list.count)
        return site;
    struct stack stack = {0};
    for (size_t i = 0; i < GT_MIN(list.count, (uint32_t)DEEPEST); i++) {
        pickled frame = list.items[i];
        int64_t line = pickled_number(pickled_get(frame, sites->line));
        add_frame(&stack,
                  frame_of(sites, pickled_text(pickled_get(frame, sites->name)),
                           pickled_text(pickled_get(frame, sites->filename)), line > 0),
                  line > 0 ? (uint64_t)line : 0);
    }
    if (!stack.native.count && begins_in_torch(&stack.python))
        stack.phase = GT_PHASE_BACKWARD;
    if (stack.phase == GT_PHASE_BACKWARD)
        stack.layer = stack.calls_module ? NULL : either(stack.layer, "backward");
    site = site_of(sites, &stack);
    index_put(&sites->by_list, (uintptr_t)list.items, (uintptr_t)site);
    return site;
}

const struct torch_site *torch_site_of_backward(struct torch_sites *sites) {
    return site_of(sites, &(struct stack){.layer = "backward", .phase = GT_PHASE_BACKWARD});
}

const struct torch_site *torch_site_named(struct torch_sites *sites, const char *layer) {
    return site_of(sites, &(struct stack){.layer = layer});
}
