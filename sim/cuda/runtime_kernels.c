// The simulated runtime: registered kernels, which reach the driver at their first use.
#include "sim/cuda/runtime.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1 << 12, INVALID_FUNCTION = 98, ATTRIBUTES_SIZE = 72 };

struct binary {
    void *wrapper, *loaded;
    struct binary *next;
};

struct kernel {
    const void *stub;
    const char *name;
    struct binary *binary;
    void *handle, *function;
    struct kernel *next;
};

struct configuration {
    struct gpusim_dim3 grid, block;
    size_t shared;
    void *stream;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kernel *kernels[BUCKETS];
static struct binary *binaries;
static __thread struct configuration pushed;

static struct kernel **bucket_of(const void *stub) {
    return &kernels[(uintptr_t)stub * 0x9e3779b97f4a7c15ULL >> 52];
}

static void *zeroed(size_t size) {
    void *memory = calloc(1, size);
    if (!memory)
        abort();
    return memory;
}

void **__cudaRegisterFatBinary(void *wrapper) {
    struct binary *binary = zeroed(sizeof *binary);
    binary->wrapper = wrapper;
    pthread_mutex_lock(&lock);
    binary->next = binaries;
    __atomic_store_n(&binaries, binary, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&lock);
    return &binary->wrapper;
}

// Takes no lock, which a thread that hangs in the driver may hold.
void unload_libraries(void) {
    const struct binary *binary = __atomic_load_n(&binaries, __ATOMIC_ACQUIRE);
    for (; binary && RUNTIME_VERSION >= 12000; binary = binary->next)
        if (binary->loaded)
            driver.cuLibraryUnload(binary->loaded);
}

API void __cudaRegisterFatBinaryEnd(void **binary) {
}

API void __cudaUnregisterFatBinary(void **binary) {
}

API void __cudaRegisterVar(void **binary) {
}

API char __cudaInitModule(void **binary) {
    return 1;
}

void __cudaRegisterFunction(void **binary, const void *stub, char *device_function,
                            const char *name, int limit, void *a, void *b, void *c, void *d,
                            void *e) {
    struct kernel *kernel = zeroed(sizeof *kernel);
    pthread_mutex_lock(&lock);
    *kernel = (struct kernel){stub, name, (struct binary *)binary, .next = *bucket_of(stub)};
    __atomic_store_n(bucket_of(stub), kernel, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&lock);
}

static int load(struct kernel *kernel) {
    struct binary *binary = kernel->binary;
    void *function = NULL;
    int code = 0;
    if (RUNTIME_VERSION < 12000) {
        if (binary->loaded || !(code = driver.cuModuleLoadData(&binary->loaded, binary->wrapper)))
            code = driver.cuModuleGetFunction(&function, binary->loaded, kernel->name);
    } else {
        if (!binary->loaded)
            code = driver.cuLibraryLoadData(&binary->loaded, binary->wrapper, NULL, NULL, 0, NULL,
                                            NULL, 0);
        if (!code && !kernel->handle)
            code = driver.cuLibraryGetKernel(&kernel->handle, binary->loaded, kernel->name);
        if (!code)
            code = driver.cuKernelGetFunction(&function, kernel->handle);
    }
    __atomic_store_n(&kernel->function, function, __ATOMIC_RELEASE);
    return code;
}

// A cudaKernel_t is its stub with the top bit set.
static const uintptr_t kernel_bit = (uintptr_t)1 << 63;

static int function_of(const void *handle, void **function) {
    const void *stub = (const void *)((uintptr_t)handle & ~kernel_bit);
    struct kernel *kernel = __atomic_load_n(bucket_of(stub), __ATOMIC_ACQUIRE);
    while (kernel && kernel->stub != stub)
        kernel = kernel->next;
    int code = start_context();
    if (code || !kernel)
        return code ? code : INVALID_FUNCTION;
    if (!__atomic_load_n(&kernel->function, __ATOMIC_ACQUIRE)) {
        pthread_mutex_lock(&lock);
        code = load(kernel);
        pthread_mutex_unlock(&lock);
    }
    *function = __atomic_load_n(&kernel->function, __ATOMIC_ACQUIRE);
    return code;
}

API int __cudaGetKernel(void **kernel, const void *stub) {
    *kernel = (void *)((uintptr_t)stub | kernel_bit);
    return 0;
}

static int launch(const void *kernel, struct configuration shape, void **arguments,
                  bool per_thread) {
    void *function;
    int code = function_of(kernel, &function);
    return report(code ? code
                       : (per_thread ? driver.launch_per_thread : driver.cuLaunchKernel)(
                             function, shape.grid.x, shape.grid.y, shape.grid.z, shape.block.x,
                             shape.block.y, shape.block.z, (unsigned)shape.shared, shape.stream,
                             arguments, NULL));
}

#define LAUNCHER(name, per_thread)                                                                 \
    API int name(const void *kernel, struct gpusim_dim3 grid, struct gpusim_dim3 block,            \
                 void **arguments, size_t shared, void *stream) {                                  \
        return launch(kernel, (struct configuration){grid, block, shared, stream}, arguments,      \
                      per_thread);                                                                 \
    }

LAUNCHER(cudaLaunchKernel, false)
LAUNCHER(cudaLaunchKernel_ptsz, true)
LAUNCHER(__cudaLaunchKernel, false)
LAUNCHER(__cudaLaunchKernel_ptsz, true)
LAUNCHER(cudaLaunchCooperativeKernel, false)

API int cudaLaunchKernelExC(const struct configuration *shape, const void *kernel,
                            void **arguments) {
    return launch(kernel, *shape, arguments, false);
}

API unsigned __cudaPushCallConfiguration(struct gpusim_dim3 grid, struct gpusim_dim3 block,
                                         size_t shared, void *stream) {
    pushed = (struct configuration){grid, block, shared, stream};
    return 0;
}

API int __cudaPopCallConfiguration(struct gpusim_dim3 *grid, struct gpusim_dim3 *block,
                                   size_t *shared, void **stream) {
    *grid = pushed.grid;
    *block = pushed.block;
    *shared = pushed.shared;
    *stream = pushed.stream;
    return 0;
}

int cudaFuncGetAttributes(void *attributes, const void *kernel) {
    static const int fields[][2] = {{0, 24}, {5, 32}, {6, 36}}; // attribute number, offset
    void *function;
    int code = function_of(kernel, &function);
    memset(attributes, 0, ATTRIBUTES_SIZE);
    for (size_t i = 0; !code && i < sizeof fields / sizeof *fields; i++)
        code = driver.cuFuncGetAttribute((int *)((char *)attributes + fields[i][1]), fields[i][0],
                                         function);
    return report(code);
}

API int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel) {
    void *function;
    *blocks = 2;
    return report(function_of(kernel, &function));
}

API int cudaGetKernel(void **kernel, const void *stub) {
    return __cudaGetKernel(kernel, stub);
}

API int cudaGetFuncBySymbol(void **function, const void *stub) {
    return report(function_of(stub, function));
}

ALIAS(cudaLaunchKernelExC_ptsz, cudaLaunchKernelExC);
ALIAS(cudaLaunchCooperativeKernel_ptsz, cudaLaunchKernel_ptsz);
ALIAS(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
      cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);
ALIAS(cudaOccupancyMaxActiveClusters, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);
SUCCEEDS(cudaFuncSetAttribute)
