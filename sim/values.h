// What small pieces of device memory hold, so that values survive a round trip. Kernels compute
// nothing, so all else reads as zero. Callers hold the machine's lock.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Either address may be the host's.
void sim_copy(uint64_t to, uint64_t from, size_t bytes);
// Repeats the lowest `width` bytes of the pattern `count` times.
void sim_fill(uint64_t to, uint32_t pattern, size_t width, size_t count);
void sim_forget_values(uint64_t address, uint64_t bytes);
// A kernel may have changed any of them.
void sim_doubt_values(void);
