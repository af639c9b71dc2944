// The hook table as data, and how each hook finds the real function behind it.
#pragma once

#include "shim/base/system.h"
#include "shim/record/row_types.h"
#include "vendors/vendors.h"

struct gt_vendor;

// A call's number in the trace. The trace carries the names, so the numbers may change.
enum gt_call_id {
    GT_CALL_NONE,
#define HOOK(api, since, name, ...) GT_CALL_##name,
#define CUSTOM HOOK
#include "shim/record/table.def"
#undef HOOK
#undef CUSTOM
    GT_HOOK_END,
    GT_CALL_DLOPEN = GT_HOOK_END,
    GT_CALL_TENSOR_ALLOC,
    GT_CALL_TENSOR_FREE,
    GT_CALL_TENSOR_OUT_OF_MEMORY,
    GT_CALL_USERS, // plus a vendor's id: its query for a device's users. This stays last.
};

// A pointer from dlsym, or from a driver's own lookup, must reach exactly the function that was
// found, so each hook has a few more entry points, each tied to one real function.
enum { GT_HOOK_VARIANTS = 4 };

struct gt_variants {
    void *entries[GT_HOOK_VARIANTS];
};

struct gt_hook {
    const char *name;
    uint16_t since;
    uint8_t api;
};

// The real function that one module's calls to an exported hook go to. An entry is used again
// after an unload, so `size` is stored last and read first.
struct gt_binding {
    uintptr_t start, size;
    void *real;
    struct gt_binding *next;
    bool is_taken;
};

extern const struct gt_hook gt_hooks[GT_HOOK_END];
// In shim/main/parts.c.
extern const struct gt_variants *const gt_hook_variants[GT_HOOK_END];
extern struct gt_binding *gt_bindings[GT_HOOK_END];
extern void *gt_variant_targets[GT_HOOK_END][GT_HOOK_VARIANTS];

// The length of a name without the endings for version and per-thread stream.
size_t gt_base_name_length(const char *name);
enum gt_call_id gt_hook_named(const char *name);
// Returns an entry point that records and calls `real`, or `real` itself if none is free.
void *gt_hook_for(enum gt_call_id id, void *real);
// What an exported hook returns when nothing stands behind it.
int gt_not_ready_code(enum gt_api api);
// Ends the process as the loader would have, had the shim not exported the name.
_Noreturn void gt_hook_is_undefined(enum gt_call_id id);
// NULL for a hook that belongs to a framework.
const struct gt_vendor *gt_vendor_of_hook(enum gt_call_id id);

// A process that never has a device makes few calls, so until then they are named one by one.
extern bool gt_hooks_are_named;
void gt_hooks_begin_naming(void);
void gt_hook_name(enum gt_call_id id);
void gt_hooks_name_all(void);
void gt_hooks_after_fork(void);

void *gt_bind_slowly(enum gt_call_id id, uintptr_t caller);
void gt_bindings_forget(void);

static inline void *gt_bind(enum gt_call_id id, uintptr_t caller) {
    for (const struct gt_binding *binding = GT_LOAD(gt_bindings[id]); binding;
         binding = binding->next) {
        uintptr_t size = GT_LOAD(binding->size);
        if (GT_LIKELY(caller - GT_LOAD(binding->start) < size))
            return GT_LOAD(binding->real);
    }
    return gt_bind_slowly(id, caller);
}
