// The simulated driver: finding its functions by name and version.
#include "sim/cuda/driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { PER_THREAD_LOOKUP = 2, NAME_SIZE = 128 };

// Those that the simulated runtime does not call. Of two rows with one name, the newer comes last.
#define OTHER_CALLS(X)                                                                             \
    X(cuCtxCreate, _v3, 11040)                                                                     \
    X(cuCtxCreate, _v4, 12050)                                                                     \
    X(cuCtxGetDevice, _v2, 13000)                                                                  \
    X(cuCtxPushCurrent, _v2, 4000)                                                                 \
    X(cuCtxPopCurrent, _v2, 4000)                                                                  \
    X(cuArrayCreate, _v2, 3020)                                                                    \
    X(cuMemAllocHost, _v2, 3020)                                                                   \
    X(cuMemcpyHtoD, _v2, 3020)                                                                     \
    X(cuMemcpyDtoH, _v2, 3020)                                                                     \
    X(cuMemcpyDtoD, _v2, 3020)                                                                     \
    X(cuStreamCreateWithPriority, , 5050)                                                          \
    X(cuModuleLoad, , 2000)                                                                        \
    X(cuModuleLoadDataEx, , 2010)

#define DECLARE(name, ending, since) int name##ending(void);
OTHER_CALLS(DECLARE)

static void *simulated(const char *name, int version) {
#define ROW(name, ending, since, ...) {#name, since, (void *)name##ending},
    static const struct {
        const char *name;
        int since;
        void *function;
    } rows[] = {GPUSIM_DRIVER_CALLS(ROW)
                    OTHER_CALLS(ROW){"cuGetProcAddress", 11030, (void *)cuGetProcAddress},
                {"cuGetProcAddress", 12000, (void *)cuGetProcAddress_v2}};
    void *function = NULL;
    for (size_t i = 0; i < SIM_COUNT(rows); i++)
        if (rows[i].since <= version && strcmp(rows[i].name, name) == 0)
            function = rows[i].function;
    return function;
}

static int succeed(void) {
    return 0;
}

// Frameworks insist on finding many functions that they never call.
static void *any_function_named(const char *name) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    char second_version[NAME_SIZE];
    snprintf(second_version, sizeof second_version, "%s_v2", name);
    void *function = library ? dlsym(library, second_version) : NULL;
    if (library && !function)
        function = dlsym(library, name);
    return function ? function : (void *)succeed;
}

int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
                        int *status) {
    if (is_stub)
        return STUB_LIBRARY;
    // A version above the driver's is an invalid value (cuGetProcAddress in cuda.h).
    if (version > sim_driver_version()) {
        *function = NULL;
        return INVALID_VALUE;
    }
    *function = simulated(name, version);
    if (!*function && sim_setting("GPUSIM_LENIENT", 0))
        *function = any_function_named(name);
    if (*function == (void *)cuLaunchKernel && flags & PER_THREAD_LOOKUP)
        *function = (void *)cuLaunchKernel_ptsz;
    if (status)
        *status = !*function;
    return 0;
}

int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags) {
    int code = cuGetProcAddress_v2(name, function, version, flags, NULL);
    return code || *function ? code : NOT_FOUND;
}
