// The time now, on the scale of a trace's wall-clock times.
#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t wall_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}
