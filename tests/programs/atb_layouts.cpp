// ATB operations whose name is not where, or what, the shim expects.
#include "gpusim_ascend.h"
#include "gpusim_atb.hpp"

#include <array>

int main() {
    // The old std::string: its length lies 24 bytes before its characters.
    static const std::array<uint64_t, 5> oldString = {9, 9, 0, 0x70617267'5f646c6f, 'h'};
    static const char *const binary = "\x01\x02";
    const std::array<std::array<uintptr_t, 3>, 4> operations = {
        {{0, 0xdead0000, 5},
         {0, 0, 0},
         {0, reinterpret_cast<uintptr_t>(binary), 2},
         {0, reinterpret_cast<uintptr_t>(&oldString[3]), 0}}};
    int code = aclrtSetDevice(0);
    for (auto words : operations) {
        uint64_t size = 0;
        void *workspace = nullptr;
        code |= reinterpret_cast<atb::OperationBase *>(words.data())
                    ->atb::OperationBase::Setup({64}, size, nullptr);
        code |= aclrtMallocAlign32(&workspace, size, 0);
    }
    return code;
}
