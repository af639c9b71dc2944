// One hooked call, from before the real function to after it. The table's row fills the first
// fields; `before` and `after` run inside gt_enter and may change the event.
#pragma once

#include "shim/record/hooks.h"
#include "shim/record/thread.h"

struct gt_call {
    struct gt_event event; // an `after` that sets op to GT_OP_VOID withholds it
    const void *out;       // where the call stores an address or handle
    const void *function;  // a kernel, by any of its handles
    const char *name;      // or by name
    const void *detail;    // one more argument, for `before` and `after`
    uint64_t rows;         // of a pitched allocation
    void (*before)(struct gt_call *);
    void (*after)(struct gt_call *);
    int32_t benign;     // a code that is no failure
    int32_t ordinal;    // of the device that the call names, if `names_device`
    uint16_t component; // of the vendor's software that asks, if `has_component`
    bool names_device;
    bool has_component;
    bool blocks;         // it may wait long, so its stack is taken first
    bool per_thread;     // the default stream is the thread's own
    bool describes_part; // its figures are not those of a whole device
    uint8_t api;
    uint8_t vendor;

    // The rest is filled in as the call goes on.
    bool merged; // an outer call of the same kind stands for this one
    uint8_t depth;
    struct gt_thread *thread;
    struct gt_origin origin;
    uint64_t record_number; // of a pending free
    uint64_t capture;       // the one that this call ends, or 0
};

// How many streams are being captured. Meanwhile the shim asks no driver for figures.
extern unsigned gt_captures;
// The one that was last asked for device memory, for pools that name no vendor.
extern uint8_t gt_vendor_in_use;

// Returns false if the call is not recorded; then gt_call_end must not follow.
bool gt_call_begin(struct gt_call *call);
int gt_call_end(struct gt_call *call, int code);
// Its `detail` is where the copy goes, or NULL if it does not come from the host.
void gt_after_upload(struct gt_call *call);
void gt_calls_after_fork(void);

static inline struct gt_current *gt_call_current(const struct gt_call *call) {
    return &call->thread->current[call->vendor];
}

// Says that the call is about this device, whichever is current.
static inline void gt_call_name_device(struct gt_call *call, int32_t ordinal) {
    call->names_device = true;
    call->ordinal = ordinal;
}

// What the call stored at `out`; 0 if it failed.
static inline uint64_t gt_call_result(const struct gt_call *call) {
    return call->out && !call->event.code ? *(const uint64_t *)call->out : 0;
}

// Makes `routine` this function's personality, so that it hears of an exception or of
// pthread_exit passing through. A cleanup attribute would do the same through libgcc_s, and
// loading the system's copy of that can break a program that brings a newer one.
#define GT_ON_UNWIND(routine) __asm__ volatile(".cfi_personality 0x1b, " #routine)
#define GT_UNWIND_ROUTINE(name, action)                                                            \
    __attribute__((used)) int name(int version, int actions) {                                     \
        enum { CLEANUP_PHASE = 2, CONTINUE_UNWIND = 8 };                                           \
        (void)version;                                                                             \
        if (actions & CLEANUP_PHASE)                                                               \
            (action)();                                                                            \
        return CONTINUE_UNWIND;                                                                    \
    }
int gt_call_unwound(int version, int actions);
