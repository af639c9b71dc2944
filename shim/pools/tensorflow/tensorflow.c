#include "shim/pools/tensorflow/tensorflow.h"

#include "shim/base/loader.h"
#include "shim/base/safe_read.h"
#include "shim/record/bfc.h"

#include <errno.h>

// A thread's own, so that two copies of TensorFlow need no lock to be told apart.
static __thread struct {
    struct gt_bfc bfc;
    const uintptr_t *(*annotation)(void);
} library __attribute__((tls_model("initial-exec")));

// The annotation begins with a string_view, or in older releases with a pointer to a C string.
static void name_operation(char *name, size_t size) {
    enum { LOWEST_POINTER = 1 << 16 };
    const uintptr_t *words = library.annotation();
    if (words[0] >= LOWEST_POINTER) {
        if (!gt_safe_read_text(words[0], name, size))
            name[0] = 0;
        return;
    }
    size_t length = GT_MIN(words[0], size - 1);
    name[length && gt_safe_read(words[1], name, length) ? length : 0] = 0;
}

static __attribute__((noinline)) void meet_library(void *allocate) {
    int saved_errno = errno;
    library.bfc = (struct gt_bfc){.pool_name = "TensorFlow", .allocate = allocate};
    struct gt_loaded module;
    if (gt_loaded_at((uintptr_t)allocate, &module)) {
        library.bfc.allocated_size =
            gt_defined_address(&module, "_ZNK3tsl12BFCAllocator13AllocatedSizeEPKv");
        library.bfc.statistics = gt_defined_address(&module, "_ZN3tsl12BFCAllocator8GetStatsEv");
        library.annotation = gt_defined_address(
            &module,
            "_ZN3tsl8profiler27ScopedMemoryDebugAnnotation27ThreadMemoryDebugAnnotationEv");
        library.bfc.name_operation = library.annotation ? name_operation : NULL;
    }
    errno = saved_errno;
}

P gt_tensorflow_take(P self, Z alignment, Z bytes, P attributes, void *real) {
    struct gt_origin origin = GT_ORIGIN();
    if (GT_UNLIKELY((void *)library.bfc.allocate != real))
        meet_library(real);
    return gt_bfc_take(&library.bfc, self, alignment, bytes, attributes, &origin);
}

void gt_tensorflow_give(P self, P address, void *real) {
    gt_allocator_give(self, address);
    ((void (*)(P, P))real)(self, address);
}
