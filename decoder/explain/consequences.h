// What followed from a verdict's episode: later errors, the exception, the ending, other processes.
#pragma once

#include "decoder/detect/verdict.h"

// `later_errors` gets the number of lines for those.
texts consequences_of(const struct verdict *verdict, size_t *later_errors);
