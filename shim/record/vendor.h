// What the call engine asks of a vendor. Its names, slots and codes are data, in vendors/NAME/.
#pragma once

#include "shim/record/call.h"

// Unless it says otherwise, an entry runs inside gt_enter.
struct gt_vendor {
    // Before an allocation is recorded, and before any call while the thread's device is not known:
    // brings the thread's `current` up to date. For an allocation it may also say in the call which
    // context and device the memory belongs to.
    void (*locate)(struct gt_call *call);
    // After an allocation of device memory was recorded.
    void (*allocated)(struct gt_call *call);
    // Before a failure is recorded: records the figures that explain it.
    void (*explain_failure)(struct gt_call *call);

    // The rest may be NULL.

    // The same, when a framework's pool gives up.
    void (*pool_ran_out)(struct gt_thread *thread, uint8_t slot);
    // Whether its driver has not started. On any thread, and outside gt_enter.
    bool (*never_started)(void);
    // The scope that an allocation belongs to, given the one that is open.
    uint32_t (*scope_of_allocation)(uint32_t open_scope);
    // The note of a kernel whose handle no recorded call has named; 0 if it is not known.
    uint32_t (*kernel_of_stub)(const void *stub);
    // The name that the trace gives to a hook, or NULL for that of its symbol.
    const char *(*name_of_hook)(enum gt_call_id id);
    // The name of the query that lists a device's users.
    const char *users_call;

    // How the name of the driver's file begins. A dlopen of it starts the trace, and is an event.
    const char *driver_file;
    void (*driver_loaded)(const char *path);
    // dlsym found a hooked function of this vendor's. Outside gt_enter.
    void (*function_found)(unsigned api, const void *function);
};

// In shim/main/parts.c.
extern const struct gt_vendor *const gt_vendors[GT_VENDOR_COUNT];
