// A plug-in like JAX's: it exports nothing of its allocator, whose slots are in an order of its
// own.
#include "gpusim_runtime.h"

#include <array>
#include <cstdint>
#include <optional>

namespace tsl {

struct AllocationAttributes {
    bool retry_on_failure = true;
};

struct AllocatorStats {
    std::array<int64_t, 4> counters = {};
    std::optional<int64_t> bytes_limit;
};

constexpr size_t pool_size = 1 << 30;
constexpr size_t chunk_size = 1 << 20;

class BFCAllocator {
  public:
    virtual std::optional<AllocatorStats> GetStats() {
        return AllocatorStats{{}, pool_size};
    }

    virtual void DeallocateRaw(void *) {
        used_ -= chunk_size;
    }

    virtual size_t Used() const {
        return used_;
    }

    virtual size_t AllocatedSize(const void *) const {
        return chunk_size;
    }

    virtual void *AllocateRaw(size_t, size_t, const AllocationAttributes &) {
        if (!region_)
            Extend();
        used_ += chunk_size;
        return static_cast<char *>(region_) + used_ - chunk_size;
    }

    virtual ~BFCAllocator() = default;

  private:
    void Extend() {
        cudaMalloc(&region_, pool_size);
    }

    void *region_ = nullptr;
    size_t used_ = 0;
};

} // namespace tsl

static size_t work(tsl::BFCAllocator &allocator) {
    allocator.AllocateRaw(1, 1000, {});
    allocator.AllocateRaw(1, 1000, {});
    allocator.DeallocateRaw(allocator.AllocateRaw(1, 1000, {}));
    return allocator.Used();
}

static size_t start() {
    static tsl::BFCAllocator allocator;
    return work(allocator);
}

extern "C" __attribute__((visibility("default"))) void *GetPjrtApi() {
    return reinterpret_cast<void *>(start);
}
