// Awkward stacks. Each allocation prints the stack that libunwind sees, for the test to compare.
#define UNW_LOCAL_ONLY
#include "case.h"
#include "gpusim_runtime.h"

#include <alloca.h>
#include <dlfcn.h>
#include <libunwind.h>
#include <signal.h>
#include <ucontext.h>

static KEPT void allocate(void) {
    unw_context_t context;
    unw_cursor_t cursor;
    void *memory;
    unw_getcontext(&context);
    unw_init_local(&cursor, &context);
    for (unw_word_t pc; unw_step(&cursor) > 0 && unw_get_reg(&cursor, UNW_REG_IP, &pc) == 0;) {
        Dl_info module;
        if (dladdr((void *)pc, &module) && !strstr(module.dli_fname, "libgputrace"))
            printf("%lx ", (unsigned long)(pc - (uintptr_t)module.dli_fbase));
    }
    puts("");
    REQUIRE(!cudaMalloc(&memory, 1));
}

static KEPT void with_alloca(size_t bytes, void (*next)(void)) {
    volatile char *room = alloca(bytes);
    room[0] = 0;
    next();
    room[0] = 1;
}

static KEPT void realigned(void) {
    _Alignas(128) volatile char aligned[128];
    volatile char *room = alloca(strlen(arguments[-1]));
    aligned[0] = room[0] = 0;
    allocate();
    room[0] = aligned[0];
}

static KEPT void tail_call(void) {
    allocate();
}

static KEPT int recurse(int depth) {
    volatile int after = depth ? recurse(depth - 1) : (allocate(), 0);
    return after;
}

static int compare(const void *a, const void *b) {
    allocate();
    return a != b;
}

static void on_signal(int number) {
    recurse(number);
}

static KEPT int be_awkward(void) {
    static char coroutine_stack[256 * KIB];
    static ucontext_t caller;
    static ucontext_t coroutine;
    for (size_t round = 1; round < 40; round++) {
        with_alloca(round * 48, round % 2 ? tail_call : realigned);
        recurse((int)round % 7);
    }
    qsort((int[]){1, 2}, 2, sizeof(int), compare);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    raise(SIGUSR1);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = coroutine_stack, .ss_size = sizeof coroutine_stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, realigned, 0);
    return swapcontext(&caller, &coroutine);
}

// From the second time on, stacks are recalled where they can be.
CASE(awkward) {
    return be_awkward() || be_awkward() || be_awkward();
}

// Two routes, whose frames alloca sizes so that they often end at the same stack pointer. What
// alloca skips over keeps the return addresses that earlier rounds left there.
static KEPT void first_route(size_t outer, size_t inner) {
    volatile char *room = alloca(outer);
    with_alloca(inner, allocate);
    room[0] = 0;
}

static KEPT void second_route(size_t outer, size_t inner) {
    volatile char *room = alloca(outer);
    with_alloca(inner, allocate);
    room[0] = 1;
}

CASE(look_alikes) {
    unsigned seed = 1;
    for (int round = 0; round < 3000; round++) {
        size_t outer = 16 + 16 * (size_t)(rand_r(&seed) % 12);
        (rand_r(&seed) % 2 ? first_route : second_route)(outer, 256 - outer);
        if (round % 5 == 0)
            recurse(rand_r(&seed) % 4);
    }
    return 0;
}

// Each library is unloaded before the next takes its address.
CASE(reloads) {
    for (int i = 0; arguments[i]; i++) {
        void *plugin = dlopen(arguments[i], RTLD_NOW);
        for (int call = 0; call < 100; call++)
            REQUIRE(plugin && ((int (*)(void))dlsym(plugin, "use_runtime"))() > 0);
        REQUIRE(!dlclose(plugin));
    }
    return 0;
}
