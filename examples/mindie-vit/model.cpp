// A model library in MindIE's order: each layer's ATB graph is made as the model loads, and set up
// and executed in its turn. They run on torch_npu's queue, and each graph's workspace is allocated
// on the queue's thread after Setup has returned.
#include "gpusim_ascend.h"
#include "gpusim_atb.hpp"

#include <dlfcn.h>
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

struct Model {
    std::string name;
    std::vector<atb::Operation *> layers;

    void load(int count) {
        layers.resize(count);
        for (int i = 0; i < count; i++)
            atb::CreateOperation(atb::GraphParam{name + "_layer_" + std::to_string(i) + "_graph"},
                                 &layers[i]);
    }

    // The queue knows only the outer graph's name; each layer's name is inside its ATB operation.
    int run(uint64_t workspaceBytes) const {
        at_npu::native::OpCommand command;
        command.Name(name + "_graph").SetCustomHandler([=] {
            int code = 0;
            for (atb::Operation *layer : layers)
                code = code ? code
                            : runGraph(*static_cast<atb::OperationBase *>(layer), workspaceBytes);
            return code;
        });
        command.Run();
        return at_npu::native::DrainQueue();
    }
};

Model text{"Qwen25_Prefill", {}};
Model vision{"Qwen25VL_VIT", {}};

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

extern "C" void make_graphs(int visionLayers) {
    vision.load(visionLayers);
    text.load(1);
}

extern "C" int run_text() {
    return text.run(PIECE);
}

extern "C" int run_vision(int pieces) {
    return vision.run(pieces * PIECE);
}
