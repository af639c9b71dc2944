// C++ names, made short enough to read and to write rules for.
#pragma once

#include "decoder/util/text.h"

// The symbol itself if it cannot be demangled.
const char *demangled(const char *symbol);
// Demangles, and drops the return type, the parameters and template arguments.
const char *short_name(const char *symbol);
const char *short_name_of_demangled(const char *name);
// The class of a C++ or Python method, or NULL.
const char *class_of(const char *function);
