// Enters and leaves hooks in unusual ways. The argument names the way.
#include "gpusim_runtime.h"

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <spawn.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

void allocate(size_t bytes) {
    void *memory;
    std::printf("%zu: %d\n", bytes, cudaMalloc(&memory, bytes));
}

struct Lifetime {
    explicit Lifetime(size_t bytes) noexcept : bytes(bytes) {
        allocate(bytes);
    }
    ~Lifetime() {
        allocate(2 * bytes);
    }
    size_t bytes;
};

const Lifetime program(1);
sigjmp_buf landing;

// The simulator hangs in the synchronisation, and the handler runs on top of the hook.
void wait_inside_a_hook(void (*handler)(int)) {
    struct sigaction action = {};
    action.sa_handler = handler;
    action.sa_flags = SA_NODEFER;
    sigaction(SIGALRM, &action, nullptr);
    const itimerval soon = {{0, 0}, {0, 50000}};
    setitimer(ITIMER_REAL, &soon, nullptr);
    int (*volatile synchronise)() = cudaDeviceSynchronize;
    synchronise();
}

void *doomed(void *cancels) {
    thread_local const Lifetime thread(4);
    const Lifetime frame(16);
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_UNBLOCK, &alarm, nullptr);
    if (cancels)
        wait_inside_a_hook([](int) { pthread_cancel(pthread_self()), pthread_testcancel(); });
    else
        wait_inside_a_hook([](int) { pthread_exit(nullptr); });
    return &landing;
}

void end_a_thread(bool cancels) {
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, nullptr);
    pthread_t thread;
    void *result;
    pthread_create(&thread, nullptr, doomed, cancels ? &landing : nullptr);
    pthread_join(thread, &result);
    std::printf("ended early: %d\n", result != &landing);
}

char *const child_words[] = {const_cast<char *>("sh"), const_cast<char *>("-c"),
                             const_cast<char *>("exit 5"), nullptr};

void tell_of_child() {
    int status;
    wait(&status);
    std::printf("%d %d\n", WEXITSTATUS(status), signal(SIGTERM, SIG_DFL) == SIG_DFL);
}

__attribute__((noinline)) void start_by_vfork(const char *path) {
    // NOLINTNEXTLINE(clang-analyzer-unix.Vfork): real launchers do this much in the child
    if (vfork() == 0 && signal(SIGTERM, SIG_IGN) != SIG_ERR && execv(path, child_words))
        _exit(6);
    tell_of_child();
}

void start_children() {
    start_by_vfork("/bin/sh");
    start_by_vfork("/no/such");
    posix_spawn(nullptr, "/bin/sh", nullptr, nullptr, child_words, environ);
    tell_of_child();
}

} // namespace

int main(int count, char **words) {
    const auto is = [&](const char *way) { return count > 1 && std::strcmp(words[1], way) == 0; };
    std::atexit([] { allocate(64); });
    try {
        if (is("throw"))
            wait_inside_a_hook([](int number) { throw number; });
    } catch (int number) {
        std::printf("caught %d\n", number);
    }
    if (is("longjmp") && !sigsetjmp(landing, 1))
        wait_inside_a_hook([](int) { siglongjmp(landing, 1); });
    if (is("exit") || is("cancel"))
        end_a_thread(is("cancel"));
    if (is("vfork"))
        start_children();
    allocate(128);
    return 0;
}
