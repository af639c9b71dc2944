#include "c10.h"

void report_tensor(void *address, int64_t bytes, size_t allocated, size_t reserved,
                   uint32_t device) {
    (void)address, (void)bytes, (void)allocated, (void)reserved, (void)device;
}

void report_out_of_memory(int64_t bytes, size_t allocated, size_t reserved, uint32_t device) {
    (void)bytes, (void)allocated, (void)reserved, (void)device;
}

struct made make_strided(const int64_t *sizes, size_t count, const int64_t *strides,
                         size_t stride_count, void *allocator, uint64_t keys, int8_t type) {
    int64_t bytes = keys == CUDA_KEY && count == stride_count ? 2 * sizes[0] * strides[0] : 0;
    report_tensor(allocator, bytes, 0, 0, CUDA_DEVICE_0);
    return (struct made){.address = allocator, .first_stride = strides[0], .type = type};
}

int grad_mode(void) {
    return 0;
}
