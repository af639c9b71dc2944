// libatb.so. Setup only reports the workspace's size; its caller allocates afterwards.
#include "sim/include/gpusim_ascend.h"
#include "sim/include/gpusim_atb.hpp"

namespace atb {

constexpr int32_t ERROR_RT_FAIL = 4;
constexpr int32_t ERROR_INVALID_WORKSPACE_SIZE = 22;

OperationBase::OperationBase(std::string name) : name_(std::move(name)) {
    rtFunctionRegister(nullptr, this, (name_ + "_kernel").c_str(), nullptr, 0);
}

OperationBase::~OperationBase() = default;

int32_t OperationBase::Setup(const VariantPack &pack, uint64_t &workspaceSize, Context *context) {
    workspaceSize = pack.workspaceBytes;
    return 0;
}

int32_t OperationBase::Execute(const VariantPack &pack, uint8_t *workspace, uint64_t workspaceSize,
                               Context *context) {
    if (workspaceSize < pack.workspaceBytes)
        return ERROR_INVALID_WORKSPACE_SIZE;
    return rtKernelLaunch(this, 1, workspace, 0, nullptr, nullptr) ? ERROR_RT_FAIL : 0;
}

template <> int32_t CreateOperation(const GraphParam &param, Operation **operation) {
    *operation = new OperationBase(param.name);
    return 0;
}

} // namespace atb
