// Lets a test program hold many small programs: PROGRAM NAME [NUMBER...].
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KIB (1024UL)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define KEPT __attribute__((noinline))

struct test_case {
    const char *name;
    int (*run)(void);
};

extern const struct test_case __start_cases[], __stop_cases[];
static char **arguments;

#define CASE(name)                                                                                 \
    static KEPT int name(void);                                                                    \
    __attribute__((section("cases"), used,                                                         \
                   aligned(8))) static const struct test_case case_##name = {#name, name};         \
    static KEPT int name(void)

// Ends the program with 99, which no test expects, unless the condition holds.
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(99)))

static inline unsigned long number(int position) {
    return strtoul(arguments[position], NULL, 10);
}

int main(int count, char **words) {
    arguments = words + 2;
    for (const struct test_case *known = __start_cases; count > 1 && known < __stop_cases; known++)
        if (strcmp(known->name, words[1]) == 0)
            return known->run();
    fputs("no such case\n", stderr);
    return 98;
}
