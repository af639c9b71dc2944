// ATB's operations and torch_npu's task queue, with the names and layouts that the real ones have.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#pragma GCC visibility push(default)

namespace atb {

struct VariantPack {
    uint64_t workspaceBytes;
};

class Context;

class Operation {};

class OperationBase : public Operation {
  public:
    explicit OperationBase(std::string name);
    virtual ~OperationBase();
    virtual int32_t Setup(const VariantPack &pack, uint64_t &workspaceSize, Context *context);
    virtual int32_t Execute(const VariantPack &pack, uint8_t *workspace, uint64_t workspaceSize,
                            Context *context);

  private:
    std::string name_;
};

struct GraphParam {
    std::string name;
};

template <typename OpParam> int32_t CreateOperation(const OpParam &param, Operation **operation);
template <> int32_t CreateOperation(const GraphParam &param, Operation **operation);

} // namespace atb

namespace at_npu::native {

// Run returns at once; the handler runs later, on a thread named acl_thread.
class OpCommand {
  public:
    OpCommand &Name(const std::string &name);
    OpCommand &SetCustomHandler(std::function<int()> handler);
    void Run();

  private:
    std::string name_;
    std::function<int()> handler_;
};

// Waits for the queue to empty, and returns the first error of a handler.
int DrainQueue();

} // namespace at_npu::native

#pragma GCC visibility pop
