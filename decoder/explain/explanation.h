// A verdict in words, in the language that is in use.
#pragma once

#include "decoder/detect/verdict.h"

struct explanation {
    const char *summary;
    texts facts, kept_by, consequences, advice;
    size_t later_errors; // the first so many consequences; the rest tell of the ending
};

struct explanation explain(const struct verdict *verdict);
// "OUT OF MEMORY", or "OUT OF MEMORY, survived"
const char *heading_of(const struct verdict *verdict);
// "OUT OF MEMORY: GPU 0 (RTX 4090), rank 2, pid 4711"
const char *verdict_title(const struct verdict *verdict);
