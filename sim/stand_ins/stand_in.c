// What every function that is not simulated comes to. It succeeds, and says that it was a guess
// unless its kind takes no memory.
#include "sim/guess.h"
#include "sim/machine.h"
#include "sim/stand_ins/workspaces.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <string.h>

enum { NOT_SUPPORTED = 801, KNOWN_LIMIT = 1 << 10 };

// Arithmetic, which no kernel does here, and settings.
static const char *const without_memory[] = {
    "cublas*gem[mv]*",  "cublas*Gemm*",   "cublas*dot*",     "cublasLtMat*",     "cublasSet*",
    "cudnnSet*",        "cudnn*Forward*", "cudnn*Backward*", "cudnn*Descriptor", "ncclAll*",
    "ncclReduce*",      "ncclB*cast",     "ncclSend",        "ncclRecv",         "ncclGroup*",
    "ncclCommFinalize", "*Destroy*",      "__cuda*",         "cupti*",           "cudaProfiler*",
};

// The real function would take memory, or say how much the caller has to.
static const char *const with_memory[] = {
    "*[Aa]lloc*", "*[Bb]ufferSize*", "*Work*Size*", "cufft*Plan*", "*ArrayCreate*", "aclmdlLoad*",
};

static bool is_among(const char *name, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

// A name's address is its own, so this is quick for those that are called all the time.
static bool is_first_call(const char *name) {
    static const char *known[KNOWN_LIMIT];
    const char **place = &known[(uintptr_t)name * 0x9e3779b97f4a7c15ULL >> 54];
    return __atomic_exchange_n(place, name, __ATOMIC_RELAXED) != name;
}

// NVIDIA's runtime cannot start without these tables, which are not documented. Its compilers can.
static int refuse_private_tables(const void *caller) {
    Dl_info info;
    const char *path = dladdr(caller, &info) ? info.dli_fname : "";
    const char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    if (!strstr(file, "nvrtc") && !strstr(file, "nvJitLink"))
        sim_guess("runtime", file);
    return NOT_SUPPORTED;
}

// The name has taken the place of the first argument, and the others are as they were passed.
SIM_EXPORT long gpusim_stand_in(const char *name, ...) {
    if (strcmp(name, "cuGetExportTable") == 0)
        return refuse_private_tables(__builtin_return_address(0));
    va_list arguments;
    va_start(arguments, name);
    answer_no_workspace(name, arguments);
    va_end(arguments);
    if (!is_first_call(name))
        return 0;
    if (is_among(name, with_memory, SIM_COUNT(with_memory)))
        sim_guess("size", name);
    else if (!is_among(name, without_memory, SIM_COUNT(without_memory)))
        sim_guess("function", name);
    return 0;
}
