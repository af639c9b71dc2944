#include "shim/record/hooks.h"

#include "shim/base/libc.h"
#include "shim/base/lookup.h"
#include "shim/file/notes.h"
#include "shim/record/vendor.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const struct gt_hook gt_hooks[GT_HOOK_END] = {
#define HOOK(api_name, version, symbol, ...)                                                       \
    [GT_CALL_##symbol] = {.name = #symbol, .since = (version), .api = GT_API_##api_name},
#define CUSTOM HOOK
#include "shim/record/table.def"
#undef HOOK
};

bool gt_hooks_are_named;
static bool is_named[GT_HOOK_END];
struct gt_binding *gt_bindings[GT_HOOK_END];
void *gt_variant_targets[GT_HOOK_END][GT_HOOK_VARIANTS];

// An ending is `beginning` and more, `size` characters in all.
static size_t without_ending(const char *name, size_t length, const char *beginning, size_t size) {
    bool has_it = length > size && strncmp(name + length - size, beginning, strlen(beginning)) == 0;
    return has_it ? length - size : length;
}

size_t gt_base_name_length(const char *name) {
    size_t length = without_ending(name, strlen(name), "_pt", strlen("_ptsz"));
    return without_ending(name, length, "_v", strlen("_v2"));
}

// Sanitizers call dlsym before the string functions that they replace can run, so none is used
// here.
static bool is_same_name(const char *a, const char *b) {
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}

// A set of characters. Those that are 64 apart share a bit, which only makes the set larger.
#define CHARACTER_BIT(character) (1ULL << (unsigned char)(character) % 64)

// Every dlsym of the process comes through here, and few names begin like a hook's. The compiler
// works out from the rows which characters can stand in each of the first three places.
static bool begins_like_a_hook(const char *name) {
    static const uint64_t characters[] = {
#define HOOK(api, since, symbol, ...) | CHARACTER_BIT(#symbol[PLACE])
#define PLACE 0
        0
#include "shim/record/table.def"
        ,
#undef PLACE
#define PLACE 1
        0
#include "shim/record/table.def"
        ,
#undef PLACE
#define PLACE 2
        0
#include "shim/record/table.def"
    };
    for (size_t place = 0; place < GT_COUNT(characters); place++)
        if (!name[place] || !(characters[place] & CHARACTER_BIT(name[place])))
            return false;
    return true;
}

enum gt_call_id gt_hook_named(const char *name) {
    if (!begins_like_a_hook(name))
        return GT_CALL_NONE;
    for (int id = GT_CALL_NONE + 1; id < GT_HOOK_END; id++)
        if (is_same_name(gt_hooks[id].name, name))
            return (enum gt_call_id)id;
    return GT_CALL_NONE;
}

void *gt_hook_for(enum gt_call_id id, void *real) {
    if (!real || gt_is_shim_code((uintptr_t)real) || !gt_hook_variants[id]->entries[0])
        return real;
    // The second pass takes over entry points whose library has been unloaded.
    for (int pass = 0; pass < 2; pass++) {
        for (size_t variant = 0; variant < GT_HOOK_VARIANTS; variant++) {
            void **target = &gt_variant_targets[id][variant];
            void *old = GT_LOAD(*target);
            struct gt_loaded module;
            if (!old || (pass && !gt_loaded_at((uintptr_t)old, &module)))
                __atomic_compare_exchange_n(target, &old, real, false, __ATOMIC_ACQ_REL,
                                            __ATOMIC_ACQUIRE);
            if (GT_LOAD(*target) == real)
                return gt_hook_variants[id]->entries[variant];
        }
    }
    return real;
}

int gt_not_ready_code(enum gt_api api) {
    return gt_api_terms(api).not_ready_code;
}

void gt_hook_is_undefined(enum gt_call_id id) {
    enum { LOADERS_STATUS = 127 };
    dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n",
            program_invocation_name, gt_hooks[id].name);
    _exit(LOADERS_STATUS);
}

const struct gt_vendor *gt_vendor_of_hook(enum gt_call_id id) {
    const struct gt_vendor_terms *terms = gt_vendor_of_api(gt_hooks[id].api);
    return terms ? gt_vendors[terms - gt_vendor_terms] : NULL;
}

static void write_name(unsigned id, enum gt_api api, const char *name) {
    GT_NOTE(.kind = GT_NOTE_CALL, GT_NUMBERS(id, api),
            .texts = {{name, gt_base_name_length(name)}});
}

void gt_hook_name(enum gt_call_id id) {
    if (id >= GT_HOOK_END || GT_LOAD(is_named[id]))
        return;
    const struct gt_vendor *vendor = gt_vendor_of_hook(id);
    if (vendor) { // no event is named after a framework's hook
        const char *name = vendor->name_of_hook ? vendor->name_of_hook(id) : NULL;
        write_name(id, gt_hooks[id].api, name ? name : gt_hooks[id].name);
    }
    GT_STORE(is_named[id], true);
}

void gt_hooks_name_all(void) {
    gt_notes_lock();
    for (unsigned id = GT_CALL_NONE + 1; id < GT_HOOK_END; id++)
        gt_hook_name(id);
    gt_notes_unlock();
    GT_STORE(gt_hooks_are_named, true);
}

void gt_hooks_after_fork(void) {
    gt_hooks_are_named = false;
    memset(is_named, 0, sizeof is_named);
}

void gt_hooks_begin_naming(void) {
    write_name(GT_CALL_DLOPEN, GT_API_LOADER, "dlopen");
    write_name(GT_CALL_TENSOR_ALLOC, GT_API_FRAMEWORK, "tensor_alloc");
    write_name(GT_CALL_TENSOR_FREE, GT_API_FRAMEWORK, "tensor_free");
    write_name(GT_CALL_TENSOR_OUT_OF_MEMORY, GT_API_FRAMEWORK, "tensor_out_of_memory");
    for (unsigned vendor = 0; vendor < GT_VENDOR_COUNT; vendor++)
        if (gt_vendors[vendor]->users_call)
            write_name(GT_CALL_USERS + vendor, GT_API_NONE, gt_vendors[vendor]->users_call);
}

static struct gt_binding *take_binding(enum gt_call_id id) {
    for (struct gt_binding *binding = GT_LOAD(gt_bindings[id]); binding; binding = binding->next)
        if (!__atomic_exchange_n(&binding->is_taken, true, __ATOMIC_ACQ_REL))
            return binding;
    struct gt_binding *binding = gt_permanent(sizeof *binding);
    if (!binding)
        return NULL;
    binding->is_taken = true;
    binding->next = GT_LOAD(gt_bindings[id]);
    while (!__atomic_compare_exchange_n(&gt_bindings[id], &binding->next, binding, true,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        ;
    return binding;
}

void *gt_bind_slowly(enum gt_call_id id, uintptr_t caller) {
    int saved_errno = errno;
    struct gt_loaded module;
    bool in_module = gt_loaded_at(caller, &module);
    void *real = in_module ? gt_lookup_as(&module, gt_hooks[id].name) : NULL;
    // A tail call hides the true caller, and generated code belongs to no module.
    if (!real)
        real = gt_lookup_anywhere(gt_hooks[id].name);
    struct gt_binding *binding = real ? take_binding(id) : NULL;
    if (binding) {
        GT_STORE(binding->start, in_module ? module.start : caller);
        GT_STORE(binding->real, real);
        GT_STORE(binding->size, in_module ? module.end - module.start : 1);
    }
    errno = saved_errno;
    return real;
}

void gt_bindings_forget(void) {
    for (size_t id = 0; id < GT_HOOK_END; id++)
        for (struct gt_binding *binding = GT_LOAD(gt_bindings[id]); binding;
             binding = binding->next)
            if (__atomic_exchange_n(&binding->size, 0, __ATOMIC_ACQ_REL))
                GT_STORE(binding->is_taken, false);
}
