/* Names parts of a program for gputrace's reports.
 *
 * Nothing has to be linked. Without libgputrace.so in the process, each call is one untaken
 * branch. The code that calls these must be position-independent, which is the default for
 * executables and always so for shared libraries. */
#ifndef GPUTRACE_H
#define GPUTRACE_H

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((weak, visibility("default"))) void gputrace_v1_push(const char *name);
__attribute__((weak, visibility("default"))) void gputrace_v1_pop(void);
__attribute__((weak, visibility("default"))) void gputrace_v1_mark(const char *name);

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

#ifdef __cplusplus
}
#endif

#endif
