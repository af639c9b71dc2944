// Work that lasts over a second shows how far it is, on a terminal. Any thread may advance it.
#pragma once

#include <stdint.h>

void progress_begin(uint64_t total);
void progress_advance(uint64_t done);
void progress_end(void);
