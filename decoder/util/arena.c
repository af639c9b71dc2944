#include "decoder/util/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static struct chunk *newest;

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    fputs("gputrace: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_BAD_INPUT);
}

void require_memory(bool succeeded) {
    if (!succeeded)
        fail("out of memory while reading the trace");
}

void *arena_alloc(size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (!newest || newest->left < size) {
        size_t capacity = GT_MAX(size, (size_t)CHUNK_SIZE);
        struct chunk *chunk = calloc(1, sizeof *chunk + capacity);
        if (!chunk)
            fail("out of memory while reading the trace");
        *chunk = (struct chunk){newest, capacity};
        newest = chunk;
    }
    newest->left -= size;
    return newest->bytes + newest->left;
}

void arena_grow(void *array_pointer, size_t count, size_t element_size) {
    uint8_t *array;
    memcpy(&array, array_pointer, sizeof array);
    if ((count & (count - 1)) == 0) {
        uint8_t *bigger = arena_alloc((count ? 2 * count : 1) * element_size);
        if (count)
            memcpy(bigger, array, count * element_size);
        memcpy(array_pointer, &bigger, sizeof bigger);
        array = bigger;
    }
    memset(array + count * element_size, 0, element_size);
}
