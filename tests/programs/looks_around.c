// A plug-in that prints what the loader finds from where it stands.
#include <dlfcn.h>
#include <stdio.h>

int cudaMalloc(void **out, size_t bytes);

int only_in_plugin(void) {
    return 1;
}

static void show(const char *what, const void *found) {
    const char *error = dlerror();
    printf("%s: %s, %s\n", what, found ? "found" : "absent", error ? "an error" : "no error");
}

int look_around(void) {
    static const char *const names[] = {"only_in_plugin", "cudaMalloc",  "cudaStreamCreate",
                                        "cuInit",         "aclrtMalloc", "cudnnCreate",
                                        "sigaction",      "no_such"};
    void *memory;
    dlerror();
    show("by RUNPATH", dlopen("libhidden.so", RTLD_NOW));
    show("by $ORIGIN", dlopen("$ORIGIN/hidden/libhidden.so", RTLD_NOW));
    show("no such driver", dlopen("libcuda.so.9", RTLD_NOW));
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        show(names[i], dlsym(RTLD_DEFAULT, names[i]));
        show("  next", dlsym(RTLD_NEXT, names[i]));
    }
    return cudaMalloc(&memory, 4096);
}
