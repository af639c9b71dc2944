// A part is a piece of the shim with state that must follow the life of the process. The parts are
// listed in a constant table, and not registered by constructors, since a hook can run before
// those.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gt_thread;

// Any entry may be NULL.
struct gt_part {
    // The file has just been made. Under the notes lock.
    void (*trace_begins)(void);
    // A vendor's driver starts for the first time. The trace may have begun long before. Under no
    // lock.
    void (*driver_starts)(void);
    // In the child, which has no trace yet. Other threads may have held any lock, so this neither
    // unlocks nor frees: it starts afresh.
    void (*after_fork)(void);
    // A dlclose has just unloaded something. Under no lock, and even if there is no trace.
    void (*after_dlclose)(void);
    // Code has gone, in whatever way, and others may get its addresses. Under the notes lock.
    void (*on_unload)(void);
    // A call or a pool's request has failed, and is not yet recorded. Inside gt_enter.
    void (*before_failure)(struct gt_thread *thread, bool asked_for_memory);
    // Python is dying of a lack of memory, with this exception, or has asked for a report, with 0.
    // Inside gt_enter, with the GIL.
    void (*find_keepers)(struct gt_thread *thread, uintptr_t exception);
    // On the thread itself, at its first recorded call and when it exits.
    void (*thread_begins)(struct gt_thread *thread);
    void (*thread_ends)(struct gt_thread *thread);
};

// In shim/main/parts.c, lowest layer first. It ends with NULL.
extern const struct gt_part *const gt_parts[];

#define GT_TELL_PARTS(entry, ...)                                                                  \
    do {                                                                                           \
        for (const struct gt_part *const *part = gt_parts; *part; part++)                          \
            if ((*part)->entry)                                                                    \
                (*part)->entry(__VA_ARGS__);                                                       \
    } while (0)

// The one call from below into shim/main: the first hook that needs a trace starts it. Returns
// whether recording is on. Uses the loader, so no lock may be held.
bool gt_session_start(void);
