// A framework that no rule knows, whose layers allocate through a pool with an unusual name.
#include "gpusim_runtime.h"

#include <memory>
#include <vector>

namespace nn {

class Quarry {
  public:
    __attribute__((noinline)) void *carve(size_t bytes) {
        void *address = nullptr;
        cudaMalloc(&address, bytes);
        pieces_.push_back(address);
        return address;
    }

  private:
    std::vector<void *> pieces_;
};

template <typename Element> struct Embedding {
    __attribute__((noinline)) explicit Embedding(Quarry &quarry)
        : table(quarry.carve(sizeof(Element) << 24)) {
    }
    void *table;
};

struct MaxPool {
    __attribute__((always_inline)) explicit MaxPool(Quarry &quarry)
        : indices(quarry.carve(8 << 20)) {
    }
    void *indices;
};

} // namespace nn

int main() {
    nn::Quarry quarry;
    const auto embedding = std::make_unique<nn::Embedding<float>>(quarry);
    const nn::MaxPool pooling(quarry);
    return !embedding->table || !pooling.indices;
}
