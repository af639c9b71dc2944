// joins [LIMIT_IN_GIB]: keeps the results of joins in an RMM pool.
// The linter runs where RMM is not installed.
#if __has_include(<rmm/device_buffer.hpp>)
#include <rmm/device_buffer.hpp>
#include <rmm/mr/device/cuda_memory_resource.hpp>
#include <rmm/mr/device/pool_memory_resource.hpp>

#include <string>
#include <vector>

static std::vector<rmm::device_buffer> kept;

__attribute__((noinline)) void load_table() {
    kept.emplace_back(300 << 20, rmm::cuda_stream_default);
}

__attribute__((noinline)) void hash_join() {
    kept.emplace_back(700 << 20, rmm::cuda_stream_default);
}

int main(int count, char **arguments) {
    rmm::mr::cuda_memory_resource device;
    std::optional<size_t> limit;
    if (count > 1)
        limit = std::stoul(arguments[1]) << 30;
    rmm::mr::pool_memory_resource<rmm::mr::cuda_memory_resource> pool(&device, 1UL << 30, limit);
    rmm::mr::set_current_device_resource(&pool);
    load_table();
    for (int join = 0; join < 100; join++)
        hash_join();
}
#endif
