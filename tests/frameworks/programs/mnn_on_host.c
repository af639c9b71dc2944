// Has the allocators of MNN's CPU back end ask cudaMalloc, as those of its CUDA back end do. With
// AS_RUNTIME this is that cudaMalloc: host memory, up to HOST_CARD_MIB.
#include <malloc.h>
#include <stdlib.h>

int cudaMalloc(void **address, size_t bytes);
int cudaFree(void *address);

#ifdef AS_RUNTIME
static size_t used;

int cudaMalloc(void **address, size_t bytes) {
    enum { ALIGNMENT = 64, OUT_OF_MEMORY = 2 };
    const char *limit = getenv("HOST_CARD_MIB");
    if (limit && (used + bytes) >> 20 >= strtoul(limit, NULL, 10))
        return OUT_OF_MEMORY;
    if (posix_memalign(address, ALIGNMENT, bytes))
        return OUT_OF_MEMORY;
    used += malloc_usable_size(*address);
    return 0;
}

int cudaFree(void *address) {
    used -= malloc_usable_size(address);
    free(address);
    return 0;
}
#else
void *MNNMemoryAllocAlign(size_t bytes, size_t alignment);
void *MNNMemoryCallocAlign(size_t bytes, size_t alignment);
void MNNMemoryFreeAlign(void *address);

void *MNNMemoryAllocAlign(size_t bytes, size_t alignment) {
    (void)alignment;
    void *address;
    return cudaMalloc(&address, bytes) ? NULL : address;
}

void *MNNMemoryCallocAlign(size_t bytes, size_t alignment) {
    void *address = MNNMemoryAllocAlign(bytes, alignment);
    return address ? __builtin_memset(address, 0, bytes) : NULL;
}

void MNNMemoryFreeAlign(void *address) {
    cudaFree(address);
}
#endif
