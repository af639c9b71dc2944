// Programs that use the driver directly: linked, by dlsym, and by cuGetProcAddress.
#include "case.h"
#include "gpusim_driver.h"

#include <dlfcn.h>

static uint64_t address, handle;
static void *context;

static void start(void) {
    REQUIRE(!cuInit(0) && !cuCtxCreate_v2(&context, 0, 0));
}

CASE(paths) {
    __typeof__(cuMemAlloc_v2) *allocate = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuMemAlloc_v2");
    start();
    REQUIRE(!cuMemAlloc_v2(&address, 1) && !allocate(&address, 2));
    REQUIRE((allocate = dlsym(RTLD_DEFAULT, "cuMemAlloc_v2")) && !allocate(&address, 3));
    REQUIRE(!cuGetProcAddress("cuMemAlloc", (void **)&allocate, 11080, 0) &&
            !allocate(&address, 4));
    REQUIRE(!cuGetProcAddress_v2("cuMemAlloc", (void **)&allocate, 13000, 0, NULL) &&
            !allocate(&address, 5));
    setenv("GPUSIM_DRIVER_VERSION", "15000", 1); // an older driver would refuse
    REQUIRE(!cuGetProcAddress_v2("cuMemAlloc", (void **)&allocate, 15000, 0, NULL) &&
            !allocate(&address, 6));
    return cuCtxDestroy_v2(context);
}

CASE(runs_out) {
    start();
    REQUIRE(!cuMemAlloc_v2(&address, 10 * GIB));
    return cuMemAlloc_v2(&address, 10 * GIB) != 0;
}

CASE(launches) {
    void *module;
    void *function;
    __typeof__(cuLaunchKernel) *launch;
    start();
    REQUIRE(!cuModuleLoadData(&module, ".version 8.8\n.target sm_86\n"));
    REQUIRE(!cuModuleGetFunction(&function, module, "_ZN2ns4gemmIfEEvPT_"));
    REQUIRE(!cuGetProcAddress_v2("cuLaunchKernel", (void **)&launch, 7000, 2, NULL));
    return launch(function, 1, 1, 1, 1, 1, 1, 0, (void *)2, NULL, NULL);
}

// As llama.cpp does, each handle is released as soon as it is mapped, and its number is reused.
CASE(virtual_memory) {
    const struct gpusim_properties place = {.location_type = 1};
    start();
    if (cuMemAddressReserve(&address, number(0) * GIB, 0, 0, 0))
        return 1;
    for (uint64_t offset = 0; offset < 6 * MIB; offset += 2 * MIB) {
        REQUIRE(!cuMemCreate(&handle, 2 * MIB, &place, 0));
        REQUIRE(!cuMemMap(address + offset, 2 * MIB, 0, handle, 0) && !cuMemRelease(handle));
    }
    return cuMemUnmap(address, 4 * MIB);
}

// Two runtime majors, each under a plug-in that was loaded RTLD_LOCAL.
CASE(plugins) {
    for (int i = 0; arguments[i]; i++) {
        void *plugin = dlopen(arguments[i], RTLD_NOW | RTLD_LOCAL);
        REQUIRE(plugin);
        printf("%d\n", ((int (*)(void))dlsym(plugin, "use_runtime"))());
    }
    return 0;
}

CASE(absent_symbols) {
    start();
    REQUIRE(!dlsym(RTLD_DEFAULT, "cudaMalloc") && strstr(dlerror(), "cudaMalloc"));
    REQUIRE(!dlsym(RTLD_NEXT, "aclrtMalloc") && dlerror());
    REQUIRE(!dlsym(dlopen(NULL, RTLD_LAZY), "ncclCommInitAll") && dlerror());
    REQUIRE(!dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuLaunchGrid") && dlerror());
    REQUIRE(dlsym(RTLD_NEXT, "cuInit") && !dlerror());
    return 0;
}
