// What the parts of the simulated driver share.
#pragma once

#include "sim/include/gpusim_driver.h"
#include "sim/memory.h"

enum {
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    DEINITIALIZED = 4,
    STUB_LIBRARY = 34,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    NO_BINARY = 209,
    FILE_NOT_FOUND = 301,
    NOT_FOUND = 500,
    NOT_SUPPORTED = 801,
    CAPTURE_UNSUPPORTED = 900,
    CAPTURE_INVALIDATED = 901,
};

struct context {
    struct sim_device *device;
    int ordinal, references;
    bool is_active;
    int pending_fault; // from a kernel that is still running
    int fault;         // sticky
};

enum need { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT };

extern __thread struct context *current;
extern int captures;
extern bool is_stub;

// Takes the lock, which `leave` gives back when the scope ends, and returns any error at hand.
int enter(const char *name, enum need need);
void leave(const int *code);
struct sim_device *device_at(int ordinal);
// Whether managed memory can wait for its first use, and exceed the device.
bool pages_on_demand(void);

#define ENTER(need)                                                                                \
    __attribute__((cleanup(leave))) const int entry_code = enter(__func__, need);                  \
    if (entry_code)                                                                                \
    return entry_code

// A call that only has to be allowed.
#define SUCCEEDS(name)                                                                             \
    SIM_EXPORT int name(void) {                                                                    \
        ENTER(NEEDS_CONTEXT);                                                                      \
        return 0;                                                                                  \
    }

// Stream-ordered memory, for graphs and synchronisation.
struct pool;
int pool_take(struct pool *pool, uint64_t bytes);
void pool_give_back(struct pool *pool, uint64_t bytes);
void pools_release_idle(void);
// True if the stream is being captured, and then the change of `bytes` becomes a node.
bool capture_memory_node(void *stream, struct pool *pool, int64_t bytes);
