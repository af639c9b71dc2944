// Threads that come and go, and allocate, free, launch and name ranges all at once. Their runtime
// takes no lock that could order them.
#include "gpusim_runtime.h"
#include "include/gputrace.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 12, GENERATIONS = 3, ROUNDS = 6000, KERNELS = 600 };

static char kernels[KERNELS];

static __attribute__((noinline)) void allocate(void **block, unsigned path) {
    if (path < 2) {
        cudaMalloc(block, 64);
    } else if (path % 2) {
        allocate(block, path / 2);
        __asm__ volatile("nop");
    } else {
        allocate(block, path / 2);
        __asm__ volatile("");
    }
}

static void *work(void *seed) {
    char name[32];
    cudaSetDevice(0);
    for (unsigned round = 0, step = (unsigned)(size_t)seed; round < ROUNDS; round++, step += 7) {
        void *block;
        snprintf(name, sizeof name, "range %u", step % 5);
        gputrace_push(name);
        allocate(&block, step % 500);
        gpusim_launch(&kernels[step % KERNELS], NULL);
        cudaFree(block);
        gputrace_pop();
        if (round % 1000 == 0)
            cudaMalloc(&block, (size_t)1 << 62);
    }
    return NULL;
}

int main(void) {
    for (int i = 0; i < KERNELS; i++)
        __cudaRegisterFunction(NULL, &kernels[i], NULL, "kernel", -1, NULL, NULL, NULL, NULL, NULL);
    for (size_t generation = 0; generation < GENERATIONS; generation++) {
        pthread_t all[THREADS];
        for (size_t i = 0; i < THREADS; i++)
            pthread_create(&all[i], NULL, work, (void *)(generation + 31 * i));
        for (size_t i = 0; i < THREADS; i++)
            pthread_join(all[i], NULL);
    }
    return 0;
}
