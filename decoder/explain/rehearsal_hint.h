// The `gputrace fit` command that would find what a run really needs.
#pragma once

#include "decoder/detect/diagnosis.h"

// NULL unless the device was full.
const char *rehearsal_hint(const struct diagnosis *diagnosis);
