// Preloaded before the shim, it tells the shim that Paddle's host tensors are on GPU 0.
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

#define RECORD "_ZN6paddle8platform14RecordMemEventC1EPKvRKN3phi5PlaceEmNS4_18TracerMemEventTypeE"

struct place {
    int8_t device, type;
    size_t custom_type;
};

void record(void *self, const void *address, const struct place *place, size_t bytes,
            int kind) __asm__(RECORD);

void record(void *self, const void *address, const struct place *place, size_t bytes, int kind) {
    static const struct place first_gpu = {.type = 2};
    static __typeof__(record) *shims;
    if (place == &first_gpu) // the shim passes it on, and Paddle's own only feeds its profiler
        return;
    if (!shims) { // the shim's own dlsym would pass over the shim
        void *(*plain_dlsym)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
        shims = plain_dlsym(RTLD_NEXT, RECORD);
    }
    shims(self, address, &first_gpu, bytes, kind);
}
