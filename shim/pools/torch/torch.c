#include "shim/pools/torch/torch.h"

#include "shim/pools/torch/autograd.h"
#include "shim/pools/torch/c10.h"
#include "shim/pools/torch/keepers.h"
#include "shim/pools/torch/shapes.h"
#include "shim/pools/torch/steps.h"
#include "shim/pools/torch/tensor.h"
#include "shim/pools/torch/training.h"
#include "shim/record/pool.h"

static void start_afresh(void) {
    gt_torch_autograd_after_fork();
    gt_torch_training_after_fork();
}

const struct gt_part gt_torch_part = {
    .after_fork = start_afresh,
    .after_dlclose = gt_torch_steps_after_dlclose,
    .before_failure = gt_torch_before_failure,
    .find_keepers = gt_torch_record_keepers,
};

static struct gt_pool caching_allocator = {.name = "PyTorch"};

static struct gt_pool_device pool_device(U32 device) {
    int index = gt_c10_index(device);
    return (struct gt_pool_device){.vendor = GT_VENDOR_CUDA,
                                   .ordinal = index < 0 ? GT_POOL_CURRENT_DEVICE : index};
}

// `bytes` is negative for a free.
void gt_torch_tensor(P address, I64 bytes, Z allocated, Z reserved, U32 device, void *real) {
    if (gt_c10_is_cuda(device) && bytes >= 0) {
        struct gt_origin origin = GT_ORIGIN();
        gt_torch_before_request();
        gt_torch_tensor_was_made((uintptr_t)address);
        struct gt_pool_request request = {.bytes = (uint64_t)bytes,
                                          .shape = gt_torch_take_shape((uint64_t)bytes),
                                          .origin = &origin};
        gt_pool_take(&caching_allocator, pool_device(device), address, &request);
    } else if (gt_c10_is_cuda(device)) {
        gt_pool_give(&caching_allocator, pool_device(device), address);
    }
    ((void (*)(P, I64, Z, Z, U32))real)(address, bytes, allocated, reserved, device);
}

void gt_torch_out_of_memory(I64 bytes, Z allocated, Z reserved, U32 device, void *real) {
    if (gt_c10_is_cuda(device)) {
        struct gt_origin origin = GT_ORIGIN();
        gt_torch_before_request();
        struct gt_pool_request request = {.bytes = (uint64_t)bytes,
                                          .shape = gt_torch_take_shape((uint64_t)bytes),
                                          .origin = &origin};
        gt_pool_refusal(&caching_allocator, pool_device(device), &request);
    }
    ((void (*)(I64, Z, Z, U32))real)(bytes, allocated, reserved, device);
}
