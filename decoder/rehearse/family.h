// All descendants of this process, which has to be a subreaper so that orphans stay among them.
#pragma once

#include <stdint.h>

// The processor time that the living ones have taken, in clock ticks.
uint64_t family_processor_ticks(void);
// Kills and reaps them.
void family_end(void);
