// torch_npu's task queue.
#include "sim/include/gpusim_ascend.h"
#include "sim/include/gpusim_atb.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <sys/prctl.h>
#include <thread>

namespace {

class Queue {
  public:
    Queue() {
        void *context = nullptr;
        aclrtGetCurrentContext(&context);
        std::thread([this, context] {
            prctl(PR_SET_NAME, "acl_thread");
            aclrtSetCurrentContext(context);
            work();
        }).detach();
    }

    void push(const std::function<int()> &task) {
        const std::lock_guard<std::mutex> guard(lock_);
        tasks_.push_back(task);
        changed_.notify_all();
    }

    int drain() {
        std::unique_lock<std::mutex> guard(lock_);
        changed_.wait(guard, [this] { return tasks_.empty(); });
        return error_;
    }

  private:
    [[noreturn]] void work() {
        std::unique_lock<std::mutex> guard(lock_);
        for (;;) {
            changed_.wait(guard, [this] { return !tasks_.empty(); });
            const std::function<int()> &task = tasks_.front();
            guard.unlock();
            const int code = error_ ? error_ : task();
            guard.lock();
            error_ = code;
            tasks_.pop_front();
            changed_.notify_all();
        }
    }

    std::mutex lock_;
    std::condition_variable changed_;
    std::deque<std::function<int()>> tasks_;
    int error_ = 0;
};

Queue &queue() {
    static auto *const instance = new Queue; // never destroyed: its thread outlives main
    return *instance;
}

} // namespace

namespace at_npu::native {

OpCommand &OpCommand::Name(const std::string &name) {
    name_ = name;
    return *this;
}

OpCommand &OpCommand::SetCustomHandler(std::function<int()> handler) {
    handler_ = std::move(handler);
    return *this;
}

void OpCommand::Run() {
    queue().push(handler_);
}

int DrainQueue() {
    return queue().drain();
}

} // namespace at_npu::native
