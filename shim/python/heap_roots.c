#include "shim/python/heap_roots.h"

#include "shim/base/lookup.h"
#include "shim/file/notes.h"
#include "shim/python/exceptions.h"
#include "shim/python/frames.h"
#include "shim/python/heap_cycles.h"
#include "shim/python/variables.h"

#include <stdlib.h>
#include <string.h>

enum { FRAME_LIMIT = 1 << 14, FILE_SIZE = 1024 };

struct running_frame {
    uintptr_t frame;
    bool is_users;
};

struct search {
    struct gt_heap *heap;
    struct running_frame *frames; // each thread's outermost first
    size_t frame_count;
    uintptr_t modules; // sys.modules
};

static bool is_users(uintptr_t frame) {
    char file[FILE_SIZE];
    gt_notes_lock();
    gt_python_text(gt_word_at(gt_python_code_of(frame) + gt_python->code_file), file, sizeof file);
    gt_notes_unlock();
    return !strstr(file, "-packages/") && !strstr(file, "/lib/python3.") &&
           !strstr(file, "<frozen");
}

static void add_frame(struct search *search, uintptr_t frame) {
    if (search->frame_count < FRAME_LIMIT &&
        gt_array_grow(&search->frames, search->frame_count, sizeof *search->frames))
        search->frames[search->frame_count++] =
            (struct running_frame){.frame = frame, .is_users = is_users(frame)};
}

static void add_frames_of_traceback(struct search *search, uintptr_t exception) {
    for (uintptr_t at = gt_python_first_traceback(exception);
         at && search->frame_count < FRAME_LIMIT; at = gt_word_at(at + GT_PY_TRACEBACK_NEXT)) {
        uintptr_t object = gt_word_at(at + GT_PY_TRACEBACK_FRAME);
        gt_heap_close(search->heap, object);
        add_frame(search,
                  gt_python->minor >= 11 ? gt_word_at(object + GT_PY_FRAME_OBJECT_DATA) : object);
    }
}

static void add_frames_of_thread(struct search *search, uintptr_t innermost) {
    size_t first = search->frame_count;
    for (uintptr_t frame = innermost; frame; frame = gt_python_caller_of(frame))
        add_frame(search, frame);
    for (size_t last = search->frame_count; first + 1 < last; first++, last--) {
        struct running_frame outer = search->frames[last - 1];
        search->frames[last - 1] = search->frames[first];
        search->frames[first] = outer;
    }
}

// A thread's state is freed only under the GIL.
static void add_frames_of_other_threads(struct search *search) {
    uintptr_t (*interpreter)(void) = (uintptr_t(*)(void))gt_lookup_global("PyInterpreterState_Get");
    uintptr_t (*first)(uintptr_t) =
        (uintptr_t(*)(uintptr_t))gt_lookup_global("PyInterpreterState_ThreadHead");
    uintptr_t (*next)(uintptr_t) = (uintptr_t(*)(uintptr_t))gt_lookup_global("PyThreadState_Next");
    if (!interpreter || !first || !next)
        return;
    for (uintptr_t thread = first(interpreter()); thread; thread = next(thread))
        if (gt_python_top_frame(thread) != gt_python_own_frame())
            add_frames_of_thread(search, gt_python_top_frame(thread));
}

static bool is_private(uintptr_t name) {
    return gt_python_text_is_compact_ascii(gt_word_at(name + GT_PY_STRING_STATE)) &&
           *(const char *)(name + gt_python->ascii_data) == '_';
}

// An inner frame's `self` is only a part of a model, so models wait for the outer frames.
static void add_locals(struct search *search, uintptr_t frame, bool with_models) {
    for (size_t i = 0; i < gt_python_local_count(frame); i++) {
        uintptr_t value = gt_python_local(frame, i);
        if (value && (with_models || gt_heap_kind_of(search->heap, value) != GT_OBJECT_MODEL))
            gt_heap_add_root(search->heap, value,
                             (struct gt_heap_root){.name = gt_python_local_name(frame, i),
                                                   .code = gt_python_code_of(frame)});
    }
}

static void add_globals(struct search *search, uintptr_t globals, struct gt_heap_root root,
                        bool with_private) {
    struct gt_python_items items = gt_python_items_of(globals);
    for (uintptr_t value;
         !gt_heap_is_late(search->heap) && gt_python_next_item(&items, &root.name, &value);)
        if (gt_python_has_flag(root.name, GT_PY_FLAG_TEXT) &&
            (with_private || !is_private(root.name)))
            gt_heap_add_root(search->heap, value, root);
}

static void add_globals_of_users(struct search *search, bool with_private) {
    for (size_t i = 0; i < search->frame_count; i++) {
        uintptr_t frame = search->frames[i].frame;
        if (search->frames[i].is_users)
            add_globals(search, gt_python_globals_of(frame),
                        (struct gt_heap_root){.code = gt_python_code_of(frame)}, with_private);
    }
}

// A function leads to its module's globals, which would then be named after that function.
static void close_namespaces(struct search *search) {
    gt_heap_close(search->heap, search->modules);
    struct gt_python_items items = gt_python_items_of(search->modules);
    for (uintptr_t name, module; gt_python_next_item(&items, &name, &module);) {
        if (gt_heap_kind_of(search->heap, module) == GT_OBJECT_PYTHON_MODULE) {
            gt_heap_close(search->heap, module);
            gt_heap_close(search->heap, gt_python_instance_dict(module));
        }
    }
    for (size_t i = 0; i < search->frame_count; i++)
        gt_heap_close(search->heap, gt_python_globals_of(search->frames[i].frame));
}

static void add_modules(struct search *search) {
    struct gt_python_items items = gt_python_items_of(search->modules);
    for (uintptr_t name, module; gt_python_next_item(&items, &name, &module);)
        if (gt_heap_kind_of(search->heap, module) == GT_OBJECT_PYTHON_MODULE &&
            gt_python_has_flag(name, GT_PY_FLAG_TEXT) && !gt_heap_is_late(search->heap))
            add_globals(search, gt_python_instance_dict(module),
                        (struct gt_heap_root){.prefix = name}, true);
}

static void search_users_code(struct search *search) {
    for (size_t i = search->frame_count; i-- > 0;)
        if (search->frames[i].is_users)
            add_locals(search, search->frames[i].frame, false);
    add_globals_of_users(search, false);
    for (size_t i = 0; i < search->frame_count; i++)
        if (search->frames[i].is_users)
            add_locals(search, search->frames[i].frame, true);
    gt_heap_follow(search->heap);
    add_globals_of_users(search, true);
    gt_heap_follow(search->heap);
}

void gt_heap_search(struct gt_heap *heap, uintptr_t exception) {
    uintptr_t (*get_modules)(void) = (uintptr_t(*)(void))gt_lookup_global("PyImport_GetModuleDict");
    if (!get_modules)
        return;
    struct search search = {.heap = heap, .modules = get_modules()};
    add_frames_of_other_threads(&search);
    add_frames_of_thread(&search, gt_python_own_frame());
    if (exception)
        add_frames_of_traceback(&search, exception);
    close_namespaces(&search);
    gt_heap_close(heap, exception);
    search_users_code(&search);
    gt_notes_lock();
    uintptr_t earlier = exception ? gt_python_cause_of(exception) : 0;
    gt_notes_unlock();
    gt_heap_add_root(heap, earlier, (struct gt_heap_root){0});
    for (size_t i = 0; i < search.frame_count; i++)
        add_locals(&search, search.frames[i].frame, true);
    gt_heap_follow(heap);
    add_modules(&search);
    gt_heap_follow(heap);
    gt_heap_add_cycles(heap);
    free(search.frames);
}
