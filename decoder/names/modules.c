#include "decoder/names/modules.h"

enum { MODELS_COMPARED = 64 };

typedef LIST(uint64_t) model_list;

static const struct note *model_at(const struct trace *trace, uint64_t id) {
    return note_of(trace, id, GT_NOTE_INSTANCE);
}

// A model is noted once when it is moved to the device, and again when it is called.
static bool can_be_mistaken_for(struct note model, struct note other) {
    if (model.instance.is_called)
        return other.instance.is_called;
    return !text_is(model.text, other.text);
}

static void choose_prefix(const struct trace *trace, uint64_t id, model_list namesakes) {
    struct note model = *model_at(trace, id);
    bool has_rival = false;
    bool has_own_variable = *model.detail;
    EACH(other_id, namesakes) {
        struct note other = *model_at(trace, *other_id);
        if (*other_id == id || !can_be_mistaken_for(model, other))
            continue;
        has_rival = true;
        has_own_variable &= !text_is(model.detail, other.detail);
    }
    if (has_rival)
        index_put(trace->names->model_prefixes, id,
                  (uintptr_t)(has_own_variable ? model.detail : model.text));
}

// Two models are alike if some path of each begins with the same word.
static void find_prefixes(const struct trace *trace) {
    struct index by_first_word = {0};
    struct index seen = {0};
    LIST(model_list *) groups = {0};
    trace->names->model_prefixes = NEW(struct index);
    EACH(note, trace->notes) {
        if (note->kind != GT_NOTE_INSTANCE || !note->path || !note->instance.model)
            continue;
        uint64_t word = gt_hash_bytes(0, note->path, strcspn(note->path, "."));
        if (index_get(&seen, gt_hash_pair(word, note->instance.model)))
            continue;
        index_put(&seen, gt_hash_pair(word, note->instance.model), 1);
        model_list *group = index_pointer(&by_first_word, word);
        if (!group) {
            PUSH(groups, group = NEW(model_list));
            index_put(&by_first_word, word, (uintptr_t)group);
        }
        if (group->count < MODELS_COMPARED)
            PUSH(*group, note->instance.model);
    }
    EACH(group, groups)
        EACH(id, **group)
            choose_prefix(trace, *id, **group);
}

// The recorder's "*" stands for a number.
static bool is_position(const char *word) {
    return *word && strspn(word, "0123456789*") == strcspn(word, ".");
}

static const char *with_positions(const char *model, const char *path, const char *class_name) {
    const char *name = model;
    while (is_position(path)) {
        size_t length = strcspn(path, ".");
        name = text("%s[%.*s]", name, (int)length, path);
        path += length + (path[length] == '.');
    }
    return *path ? text("%s.%s", name, path) : text("%s %s", name, class_name);
}

static const char *name_of_path(const struct trace *trace, struct note module) {
    if (!trace->names->model_prefixes)
        find_prefixes(trace);
    const char *prefix = index_pointer(trace->names->model_prefixes, module.instance.model);
    if (!is_position(module.path))
        return prefix ? text("%s.%s", prefix, module.path) : module.path;
    struct note model = *model_at(trace, module.instance.model);
    return with_positions(either(prefix, either(model.detail, model.text)), module.path,
                          module.text);
}

const char *instance_name(const struct trace *trace, uint64_t instance) {
    struct note module = *note_of(trace, instance, GT_NOTE_INSTANCE);
    if (!either(module.path, NULL))
        return either(module.text, NULL);
    struct index *known = &trace->names->instance_names;
    if (!index_get(known, instance))
        index_put(known, instance, (uintptr_t)name_of_path(trace, module));
    return index_pointer(known, instance);
}
