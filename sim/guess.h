// Tells a tracer, if there is one, where the simulator had to make something up. The kinds are
// those of docs/fit.md.
#pragma once

__attribute__((weak, visibility("default"))) void gputrace_v1_guess(const char *kind,
                                                                    const char *subject);

static inline void sim_guess(const char *kind, const char *subject) {
    if (gputrace_v1_guess)
        gputrace_v1_guess(kind, subject);
}
