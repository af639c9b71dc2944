// What the parts of the simulated runtime share. It is built once for each CUDA major, and as a
// static library whose symbols are hidden, as nvcc's default is.
#pragma once

#include "sim/include/gpusim_driver.h"
#include "sim/settings.h"

#include <stdbool.h>

#ifdef RUNTIME_IS_STATIC
#define API
#else
#define API __attribute__((visibility("default")))
#pragma GCC visibility push(default)
#endif
#include "sim/include/gpusim_runtime.h"
#ifndef RUNTIME_IS_STATIC
#pragma GCC visibility pop
#endif

#define FIELD(name, ending, version, parameters) __typeof__(name##ending) *name;
struct driver {
    GPUSIM_DRIVER_CALLS(FIELD)
    __typeof__(cuGetProcAddress_v2) *cuGetProcAddress;
    __typeof__(cuLaunchKernel) *launch_per_thread;
};

extern struct driver driver;

// Loads and starts the driver once. A failure is remembered, and the driver is never asked again.
int start(void);
// Also makes the selected device's context current.
int start_context(void);
// Keeps an error for cudaGetLastError.
int report(int code);
void unload_libraries(void);

#define AFTER(preparation, call)                                                                   \
    do {                                                                                           \
        int prepared = (preparation)();                                                            \
        return report(prepared ? prepared : (call));                                               \
    } while (0)
#define STARTED(call) AFTER(start, call)
#define IN_CONTEXT(call) AFTER(start_context, call)

// A further name for a function of this file. It may have more parameters, which are ignored.
#define ALIAS(name, function) API __typeof__(function) name __attribute__((alias(#function)))
// A call that only has to be allowed.
#define SUCCEEDS(name)                                                                             \
    API int name(void) {                                                                           \
        return 0;                                                                                  \
    }
