// A model library shaped like MindIE's: ATB graphs run on torch_npu's queue, and each graph's
// workspace is allocated on the queue's thread after Setup has returned.
#include "gpusim_ascend.h"
#include "gpusim_atb.hpp"

#include <dlfcn.h>
#include <memory>
#include <vector>

namespace {

constexpr uint64_t PIECE = 120 << 20;

// torch_npu finds this function by dlsym, which a plain preload would miss.
void *allocate(uint64_t bytes, int &code) {
    static const auto function = reinterpret_cast<decltype(&aclrtMallocAlign32)>(
        dlsym(dlopen("libascendcl.so", RTLD_LAZY), "aclrtMallocAlign32"));
    void *address = nullptr;
    code = function(&address, bytes, 0);
    if (code != 0) // once more, as after a cache flush
        code = function(&address, bytes, 0);
    return address;
}

int runGraph(atb::OperationBase &graph, uint64_t workspaceBytes) {
    const atb::VariantPack pack{workspaceBytes};
    uint64_t size = 0;
    int code = graph.Setup(pack, size, nullptr);
    void *workspace = nullptr;
    for (uint64_t taken = 0; code == 0 && taken < size; taken += PIECE)
        workspace = allocate(PIECE, code);
    return code ? code : graph.Execute(pack, static_cast<uint8_t *>(workspace), size, nullptr);
}

// The queue knows only the outer graph's name; each layer's name is inside its ATB operation.
int runModel(const std::string &model, int layers, uint64_t workspaceBytes) {
    auto graphs = std::make_shared<std::vector<atb::OperationBase>>();
    graphs->reserve(layers);
    for (int layer = 0; layer < layers; layer++)
        graphs->emplace_back(model + "_layer_" + std::to_string(layer) + "_graph");
    at_npu::native::OpCommand command;
    command.Name(model + "_graph").SetCustomHandler([=] {
        uint64_t size = 0;
        int code = 0;
        for (auto &graph : *graphs) // shapes are inferred for the whole model first
            graph.Setup({workspaceBytes}, size, nullptr);
        for (auto &graph : *graphs)
            code = code ? code : runGraph(graph, workspaceBytes);
        return code;
    });
    command.Run();
    return at_npu::native::DrainQueue();
}

} // namespace

extern "C" int start(int device, int ranks) {
    void *communicator = nullptr;
    aclInit(nullptr);
    const int code = aclrtSetDevice(device);
    return code ? code : HcclCommInitRootInfo(ranks, nullptr, device, &communicator);
}

extern "C" int empty_tensor(uint64_t bytes) {
    int code = 0;
    allocate(bytes, code);
    return code;
}

extern "C" int run_text() {
    return runModel("Qwen25_Prefill", 1, PIECE);
}

extern "C" int run_vision(int layers, int pieces) {
    return runModel("Qwen25VL_VIT", layers, pieces * PIECE);
}
