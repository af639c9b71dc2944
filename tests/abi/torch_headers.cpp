// What the shim declares of c10, against PyTorch's headers. Prints what went wrong.
#include <c10/core/Allocator.h>
#include <c10/core/Device.h>
#include <c10/core/DispatchKeySet.h>
#include <c10/core/ScalarType.h>

#include "same.hpp"
#include "shim/pools/torch/c10.h"

#include <cstdio>

#define EXPECT(condition) ((condition) || std::printf("failed: %s\n", #condition))

SAME_VALUE(GT_C10_DEVICE_CUDA, c10::DeviceType::CUDA);

// The test compares these two's mangled names with the hook table.
auto *const volatile hooked_usage = &c10::reportMemoryUsageToProfiler;
auto *const volatile hooked_failure = &c10::reportOutOfMemoryToProfiler;

// A device as a hook receives it.
static unsigned in_register(c10::Device device) {
    unsigned (*volatile identity)(unsigned) = [](unsigned word) { return word; };
    return reinterpret_cast<unsigned (*)(c10::Device)>(identity)(device);
}

int main() {
    for (int index : {-1, 0, 1, 127}) {
        unsigned device = in_register({c10::kCUDA, static_cast<c10::DeviceIndex>(index)});
        EXPECT(gt_c10_is_cuda(device));
        EXPECT(gt_c10_index(device) == index);
    }
    EXPECT(!gt_c10_is_cuda(in_register(c10::kCPU)));
    EXPECT(!gt_c10_is_cuda(in_register({c10::kPrivateUse1, 1})));
    EXPECT(c10::DispatchKeySet(c10::DispatchKey::CUDA).raw_repr() & GT_C10_KEY_CUDA);
    EXPECT(!(c10::DispatchKeySet(c10::DispatchKey::CPU).raw_repr() & GT_C10_KEY_CUDA));
    for (int number = 0; number < static_cast<int>(c10::ScalarType::Undefined); number++) {
        gt_c10_type ours = gt_c10_type_of(static_cast<uint8_t>(number));
        auto theirs = static_cast<c10::ScalarType>(number);
        EXPECT(!ours.name || c10::getDtypeNames(theirs).first == ours.name);
        EXPECT(!ours.name || c10::elementSize(theirs) == ours.bytes);
    }
    return 0;
}
