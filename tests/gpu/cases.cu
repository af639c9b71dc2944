// Programs for a real GPU, which also run on the simulator: cases NAME
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <map>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(call)                                                                              \
    ((call) == 0 ? (void)0 : (std::fprintf(stderr, "failed: %s\n", #call), std::exit(99)))

int launch_foreign_kernel();

__global__ void write_kernel(char *memory) {
    *memory = 1;
}

__global__ void stray_kernel(char *memory) {
    *memory = 2;
}

namespace {

constexpr size_t MIB = 1 << 20;
constexpr int SKIPPED = 77;

char *allocate(size_t bytes) {
    char *memory = nullptr;
    REQUIRE(cudaMalloc(&memory, bytes));
    return memory;
}

size_t free_bytes() {
    size_t free = 0;
    size_t total = 0;
    REQUIRE(cudaMemGetInfo(&free, &total));
    return free;
}

int runtime() {
    char *memory = allocate(64 * MIB);
    void *managed = nullptr;
    void *pinned = nullptr;
    REQUIRE(cudaMallocManaged(&managed, 32 * MIB));
    REQUIRE(cudaMallocHost(&pinned, 16 * MIB));
    write_kernel<<<1, 1>>>(memory);
    REQUIRE(cudaDeviceSynchronize());
    return cudaFree(managed) || cudaFreeHost(pinned);
}

void start_driver() {
    CUcontext context;
    REQUIRE(cuInit(0));
    REQUIRE(cuDevicePrimaryCtxRetain(&context, 0));
    REQUIRE(cuCtxSetCurrent(context));
}

int driver() {
    CUdeviceptr kept;
    CUdeviceptr freed;
    start_driver();
    return cuMemAlloc(&kept, 64 * MIB) || cuMemAlloc(&freed, 32 * MIB) || cuMemFree(freed);
}

int pool() {
    cudaStream_t stream;
    void *blocks[2];
    REQUIRE(cudaStreamCreate(&stream));
    REQUIRE(cudaMallocAsync(&blocks[0], 64 * MIB, stream));
    REQUIRE(cudaMallocAsync(&blocks[1], 32 * MIB, stream));
    return cudaFreeAsync(blocks[1], stream) || cudaStreamSynchronize(stream);
}

int virtual_memory() {
    CUmemAllocationProp place = {};
    place.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    place.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUdeviceptr address;
    start_driver();
    REQUIRE(cuMemAddressReserve(&address, 1024 * MIB, 0, 0, 0));
    for (size_t offset = 0; offset < 96 * MIB; offset += 32 * MIB) {
        CUmemGenericAllocationHandle handle;
        REQUIRE(cuMemCreate(&handle, 32 * MIB, &place, 0));
        REQUIRE(cuMemMap(address + offset, 32 * MIB, 0, handle, 0));
        REQUIRE(cuMemRelease(handle));
    }
    return cuMemUnmap(address, 32 * MIB);
}

// The strictest capture mode fails if the shim makes a call that it must not. The pause lets one
// of the shim's samples fall due.
int graph() {
    cudaStream_t stream;
    cudaGraph_t captured;
    cudaGraphExec_t runnable;
    char *node = nullptr;
    allocate(64 * MIB);
    REQUIRE(cudaStreamCreate(&stream));
    REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    usleep(1100000);
    REQUIRE(cudaMallocAsync(&node, 32 * MIB, stream));
    write_kernel<<<1, 1, 0, stream>>>(node);
    REQUIRE(cudaFreeAsync(node, stream));
    REQUIRE(cudaStreamEndCapture(stream, &captured));
    REQUIRE(cudaGraphInstantiateWithFlags(&runnable, captured, 0));
    return cudaGraphLaunch(runnable, stream) || cudaStreamSynchronize(stream);
}

int cublas() {
    cublasHandle_t handle;
    allocate(MIB);
    return cublasCreate(&handle);
}

int cudnn() {
    void *library = dlopen("libcudnn.so.9", RTLD_NOW);
    void *handle;
    allocate(MIB);
    return library ? reinterpret_cast<int (*)(void **)>(dlsym(library, "cudnnCreate"))(&handle)
                   : SKIPPED;
}

int out_of_memory() {
    void *memory;
    const size_t part = free_bytes() / 5 * 3;
    allocate(part);
    return cudaMalloc(&memory, part) != cudaSuccess;
}

int illegal_address() {
    stray_kernel<<<1, 1>>>(allocate(MIB) + (size_t{1} << 44));
    return cudaDeviceSynchronize() != cudaSuccess;
}

int fork_after_start() {
    void *memory;
    int status;
    allocate(MIB);
    if (fork() == 0)
        _exit(cudaMalloc(&memory, MIB) != cudaSuccess);
    return wait(&status) < 0 || status != 0;
}

int totals() {
    const size_t before = free_bytes();
    for (size_t block = 1; block <= 16; block++) {
        char *memory = allocate(block * 8 * MIB);
        if (block % 3 == 0)
            REQUIRE(cudaFree(memory));
    }
    return std::printf("%zu\n", before - free_bytes()) < 0;
}

int launches() {
    constexpr int COUNT = 100000;
    char *memory = allocate(MIB);
    write_kernel<<<1, 1>>>(memory);
    const auto start = std::chrono::steady_clock::now();
    for (int launch = 0; launch < COUNT; launch++)
        write_kernel<<<1, 1>>>(memory);
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    std::printf("%f\n", time.count() / COUNT);
    return cudaDeviceSynchronize();
}

} // namespace

int main(int count, char **words) {
    const std::map<std::string, int (*)()> cases = {{"runtime", runtime},
                                                    {"driver", driver},
                                                    {"pool", pool},
                                                    {"virtual memory", virtual_memory},
                                                    {"graph", graph},
                                                    {"cuBLAS", cublas},
                                                    {"cuDNN", cudnn},
                                                    {"out of memory", out_of_memory},
                                                    {"wrong architecture", launch_foreign_kernel},
                                                    {"illegal address", illegal_address},
                                                    {"fork", fork_after_start},
                                                    {"totals", totals},
                                                    {"launches", launches}};
    return count == 2 ? cases.at(words[1])() : 2;
}
