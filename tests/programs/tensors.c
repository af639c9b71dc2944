// Programs that put tensors into segments, as a caching allocator does.
#include "c10.h"
#include "case.h"
#include "gpusim_runtime.h"
#include "gputrace.h"

GPUSIM_KERNEL(step_kernel, 86)

static char *segment;

static KEPT void take(size_t offset, size_t bytes) {
    report_tensor(segment + offset, (int64_t)bytes, 0, 0, CUDA_DEVICE_0);
}

static void give_back(size_t offset) {
    report_tensor(segment + offset, -1, 0, 0, CUDA_DEVICE_0);
}

static KEPT int fail_to_take(size_t bytes) {
    void *unused;
    REQUIRE(cudaMalloc(&unused, bytes) == 2);
    report_out_of_memory((int64_t)bytes, 0, 0, CUDA_DEVICE_0);
    return 1;
}

// Every other GiB of a 14 GiB segment is idle when 3 GiB are asked for.
CASE(fragments) {
    REQUIRE(!cudaMalloc((void **)&segment, 14 * GIB));
    gputrace_push("fill");
    for (size_t i = 0; i < 14; i++)
        take(i * GIB, GIB);
    gputrace_pop();
    REQUIRE(!gpusim_launch(step_kernel, NULL) && !cudaDeviceSynchronize());
    for (size_t i = 0; i < 14; i += 2)
        give_back(i * GIB);
    return fail_to_take(3 * GIB);
}

// Each bit of `path` is one of two calls, so there are as many stacks as paths.
static KEPT void descend(unsigned path, int depth, size_t offset, size_t bytes) {
    if (!depth) {
        take(offset, bytes);
    } else if (path & 1) {
        descend(path >> 1, depth - 1, offset, bytes);
        __asm__ volatile("nop");
    } else {
        descend(path >> 1, depth - 1, offset, bytes);
    }
}

static KEPT void spike(void) {
    take(8 * GIB, 3 * GIB);
    give_back(8 * GIB);
}

// long_run EVENTS: one brief peak and one failure amid random traffic from a thousand stacks.
CASE(long_run) {
    static char is_live[4096];
    unsigned seed = 1;
    REQUIRE(!cudaMalloc((void **)&segment, 12 * GIB));
    for (unsigned long event = 0, count = number(0); event < count; event++) {
        unsigned slot = (unsigned)rand_r(&seed) % sizeof is_live;
        if ((is_live[slot] ^= 1))
            descend(slot, 10, slot * MIB, (1 + (size_t)rand_r(&seed) % 2048) * 512);
        else
            give_back(slot * MIB);
        if (event == count / 3)
            spike();
        if (event == count / 2)
            fail_to_take(5 * GIB);
        if (event % 16 == 0)
            gpusim_launch(step_kernel, NULL);
    }
    return 0;
}

// swells TENSORS RESETS: tensors that are never freed, then resets of the device.
CASE(swells) {
    REQUIRE(!cudaMalloc((void **)&segment, GIB) && !cudaSetDevice(0));
    for (size_t i = 0; i < number(0); i++)
        take(i * 64, 64);
    for (size_t i = 0; i < number(1); i++)
        cudaDeviceReset();
    return 0;
}

// Its arguments fill the registers, and on x86-64 go on to the stack.
CASE(shaped) {
    REQUIRE(!cudaMalloc((void **)&segment, GIB));
    struct made made = make_strided((int64_t[]){3, 512, 1024}, 3, (int64_t[]){512 << 10, 1024, 1},
                                    3, segment, CUDA_KEY, FLOAT16);
    REQUIRE(made.address == segment && made.first_stride == 512 << 10 && made.type == FLOAT16);
    take(4 * MIB, 3 * MIB); // not made that way, so it has no shape
    return 0;
}
