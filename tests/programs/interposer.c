// Another tool that hooks CUDA, as GPU sharing layers do: by export, and by its own dlsym.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static int runtime_calls, driver_calls;
static int (*real_allocate)(uint64_t *, size_t);

static void *real_dlsym(void *handle, const char *name) {
    void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    void *volatile found = real(handle, name);
    return found;
}

int cudaMalloc(void **out, size_t bytes) {
    runtime_calls++;
    return ((int (*)(void **, size_t))real_dlsym(RTLD_NEXT, "cudaMalloc"))(out, bytes);
}

static int allocate(uint64_t *out, size_t bytes) {
    driver_calls++;
    return real_allocate(out, bytes);
}

void *dlsym(void *restrict handle, const char *restrict name) {
    void *found = real_dlsym(handle, name);
    if (!found || strcmp(name, "cuMemAlloc_v2") != 0 || !handle || handle == RTLD_NEXT)
        return found;
    real_allocate = found;
    return allocate;
}

__attribute__((destructor)) static void tell(void) {
    printf("the other tool saw %d and %d\n", runtime_calls, driver_calls);
}
