// The functions through which PyTorch's allocator reports and makes tensors, under their C++ names.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CUDA_DEVICE_0 = 1 };

void report_tensor(
    void *address, int64_t bytes, size_t allocated, size_t reserved,
    uint32_t device) __asm__("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
void report_out_of_memory(
    int64_t bytes, size_t allocated, size_t reserved,
    uint32_t device) __asm__("_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE");

enum { CUDA_KEY = 2, FLOAT16 = 5 };

// It is returned through memory, as a Tensor is.
struct made {
    void *address;
    int64_t first_stride, type;
};

// Its "allocator" is the address that the tensor gets.
struct made make_strided(const int64_t *sizes, size_t count, const int64_t *strides,
                         size_t stride_count, void *allocator, uint64_t keys,
                         int8_t type) __asm__("_ZN2at6detail21empty_strided_"
                                              "genericEN3c108ArrayRefIlEES3_PNS1_9AllocatorENS1_"
                                              "14DispatchKeySetENS1_10ScalarTypeE");
int grad_mode(void) __asm__("_ZN3c108GradMode10is_enabledEv");
