/* Names parts of a program for gputrace's reports, and shows it the inside of a memory pool.
 *
 * Nothing has to be linked. Without libgputrace.so in the process, each call is one untaken
 * branch. The code that calls these must be position-independent, which is the default for
 * executables and always so for shared libraries. */
#ifndef GPUTRACE_H
#define GPUTRACE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((weak, visibility("default"))) void gputrace_v1_push(const char *name);
__attribute__((weak, visibility("default"))) void gputrace_v1_pop(void);
__attribute__((weak, visibility("default"))) void gputrace_v1_mark(const char *name);

typedef struct gputrace_pool gputrace_pool;

__attribute__((weak, visibility("default"))) gputrace_pool *gputrace_v1_pool_open(const char *name,
                                                                                  int device);
__attribute__((weak, visibility("default"))) void
gputrace_v1_pool_segment(gputrace_pool *pool, const void *address, size_t bytes);
__attribute__((weak, visibility("default"))) void
gputrace_v1_pool_take(gputrace_pool *pool, const void *address, size_t bytes);
__attribute__((weak, visibility("default"))) void gputrace_v1_pool_give(gputrace_pool *pool,
                                                                        const void *address);
__attribute__((weak, visibility("default"))) void gputrace_v1_pool_clear(gputrace_pool *pool);
__attribute__((weak, visibility("default"))) void gputrace_v1_pool_refusal(gputrace_pool *pool,
                                                                           size_t bytes);
__attribute__((weak, visibility("default"))) void gputrace_v1_pool_limit(gputrace_pool *pool,
                                                                         size_t bytes);
__attribute__((weak, visibility("default"))) void gputrace_v1_pool_close(gputrace_pool *pool);

/* Opens a range on this thread. Memory taken inside it is reported under `name`, which is
 * copied. Ranges nest. */
static inline void gputrace_push(const char *name) {
    if (gputrace_v1_push)
        gputrace_v1_push(name);
}

/* Closes this thread's innermost range. */
static inline void gputrace_pop(void) {
    if (gputrace_v1_pop)
        gputrace_v1_pop();
}

/* Names this moment on the timeline. */
static inline void gputrace_mark(const char *name) {
    if (gputrace_v1_mark)
        gputrace_v1_mark(name);
}

/* An allocator of your own, on the device with this number; -1 for the current one. `name` is
 * copied. Gives a null pointer without gputrace, or if too many are open; the calls below then do
 * nothing. Any thread may make them. */
static inline gputrace_pool *gputrace_pool_open(const char *name, int device) {
    return gputrace_v1_pool_open ? gputrace_v1_pool_open(name, device) : NULL;
}

/* The pool has taken this memory: from the device, or as a block of another pool, such as
 * PyTorch's. Nothing is called when it goes back. */
static inline void gputrace_pool_segment(gputrace_pool *pool, const void *address, size_t bytes) {
    if (pool)
        gputrace_v1_pool_segment(pool, address, bytes);
}

/* The pool has handed out a block. It is reported under the stack and the ranges of this call. */
static inline void gputrace_pool_take(gputrace_pool *pool, const void *address, size_t bytes) {
    if (pool)
        gputrace_v1_pool_take(pool, address, bytes);
}

/* A block comes back. Call it before another thread can be given the address. */
static inline void gputrace_pool_give(gputrace_pool *pool, const void *address) {
    if (pool)
        gputrace_v1_pool_give(pool, address);
}

/* All blocks come back at once. */
static inline void gputrace_pool_clear(gputrace_pool *pool) {
    if (pool)
        gputrace_v1_pool_clear(pool);
}

/* The pool gives up on a request, after whatever it tries first. */
static inline void gputrace_pool_refusal(gputrace_pool *pool, size_t bytes) {
    if (pool)
        gputrace_v1_pool_refusal(pool, bytes);
}

/* The most that its segments may add up to; 0 for no limit. */
static inline void gputrace_pool_limit(gputrace_pool *pool, size_t bytes) {
    if (pool)
        gputrace_v1_pool_limit(pool, bytes);
}

/* Its blocks come back, and the handle must not be used again. */
static inline void gputrace_pool_close(gputrace_pool *pool) {
    if (pool)
        gputrace_v1_pool_close(pool);
}

#ifdef __cplusplus
}
#endif

#endif
