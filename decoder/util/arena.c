#include "decoder/util/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef GT_SANITIZED
enum { CHUNK_SIZE = 0 }; // every piece gets its own bounds
#else
enum { CHUNK_SIZE = 256 << 10 };
#endif

struct chunk {
    struct chunk *previous;
    size_t left;
    uint8_t bytes[];
};

static const uint64_t arena_limit = 4ULL << 30;
static __thread struct chunk *newest;
static uint64_t arena_size;

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    flockfile(stderr); // for good: only one thread may exit
    fputs("gputrace: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_BAD_INPUT);
}

void *arena_alloc(size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (!newest || newest->left < size) {
        size_t capacity = GT_MAX(size, (size_t)CHUNK_SIZE);
        if (capacity > arena_limit ||
            __atomic_add_fetch(&arena_size, capacity, __ATOMIC_RELAXED) > arena_limit)
            fail("reading the trace would take more than 4 GiB of memory, which no real one does");
        struct chunk *chunk = calloc(1, sizeof *chunk + capacity);
        require_memory(chunk);
        *chunk = (struct chunk){newest, capacity};
        newest = chunk;
    }
    newest->left -= size;
    return newest->bytes + newest->left;
}
