// A watched call is looked at and then jumped to, with its registers and its stack as the caller
// left them. So the shim is not on the stack when it returns or throws, and need not know how it
// returns a C++ object. Its parameters must all be integers or pointers.
#pragma once

#include "shim/record/hooks.h"

#if defined(__x86_64__)
enum { GT_WORD_REGISTERS = 6, GT_RESULT_WORDS = 1 };
#define GT_WATCH_ENTRY(name, watcher)                                                              \
    __asm__(".text\n.globl " #name "\n.type " #name ",@function\n" #name ":\n"                     \
            ".cfi_startproc\n endbr64\n sub $56, %rsp\n .cfi_adjust_cfa_offset 56\n"               \
            "mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n mov %rdx, 16(%rsp)\n"                          \
            "mov %rcx, 24(%rsp)\n mov %r8, 32(%rsp)\n mov %r9, 40(%rsp)\n"                         \
            "mov %rsp, %rdi\n lea 64(%rsp), %rsi\n mov 56(%rsp), %rdx\n call " #watcher "\n"       \
            "mov (%rsp), %rdi\n mov 8(%rsp), %rsi\n mov 16(%rsp), %rdx\n"                          \
            "mov 24(%rsp), %rcx\n mov 32(%rsp), %r8\n mov 40(%rsp), %r9\n"                         \
            "add $56, %rsp\n .cfi_adjust_cfa_offset -56\n jmp *%rax\n"                             \
            ".cfi_endproc\n.size " #name ", .-" #name "\n")
#else
enum { GT_WORD_REGISTERS = 8, GT_RESULT_WORDS = 0 }; // the result's address has x8 to itself
#define GT_WATCH_ENTRY(name, watcher)                                                              \
    __asm__(".text\n.balign 4\n.globl " #name "\n.type " #name ",%function\n" #name ":\n"          \
            ".cfi_startproc\n hint 34\n stp x29, x30, [sp, -96]!\n"                                \
            ".cfi_def_cfa_offset 96\n .cfi_offset 29, -96\n .cfi_offset 30, -88\n"                 \
            "stp x0, x1, [sp, 16]\n stp x2, x3, [sp, 32]\n stp x4, x5, [sp, 48]\n"                 \
            "stp x6, x7, [sp, 64]\n str x8, [sp, 80]\n"                                            \
            "add x0, sp, 16\n add x1, sp, 96\n mov x2, x30\n bl " #watcher "\n mov x16, x0\n"      \
            "ldp x0, x1, [sp, 16]\n ldp x2, x3, [sp, 32]\n ldp x4, x5, [sp, 48]\n"                 \
            "ldp x6, x7, [sp, 64]\n ldr x8, [sp, 80]\n ldp x29, x30, [sp], 96\n"                   \
            ".cfi_def_cfa_offset 0\n .cfi_restore 29\n .cfi_restore 30\n br x16\n"                 \
            ".cfi_endproc\n.size " #name ", .-" #name "\n")
#endif

struct gt_watched {
    const uintptr_t *registers, *stack;
    uintptr_t caller;
    void *real; // a watcher may put a function of its own here
};

// Where the function returns an object, its parameters begin at GT_RESULT_WORDS.
static inline uintptr_t gt_watched_word(const struct gt_watched *call, unsigned position) {
    return position < GT_WORD_REGISTERS ? call->registers[position]
                                        : call->stack[position - GT_WORD_REGISTERS];
}

// It has no variants, so dlsym hands out the real function.
#define GT_WATCH(name, function)                                                                   \
    void *watch_##name(const uintptr_t *registers, const uintptr_t *stack, uintptr_t caller);      \
    __attribute__((used)) void *watch_##name(const uintptr_t *registers, const uintptr_t *stack,   \
                                             uintptr_t caller) {                                   \
        struct gt_watched call = {.registers = registers,                                          \
                                  .stack = stack,                                                  \
                                  .caller = caller,                                                \
                                  .real = gt_bind(GT_CALL_##name, caller)};                        \
        if (GT_UNLIKELY(!call.real))                                                               \
            gt_hook_is_undefined(GT_CALL_##name);                                                  \
        function(&call);                                                                           \
        return call.real;                                                                          \
    }                                                                                              \
    const struct gt_variants gt_variants_##name = {0};                                             \
    GT_WATCH_ENTRY(name, watch_##name);
