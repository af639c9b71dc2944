#pragma once

#include <stdarg.h>

// If the function is one that gives the size of a workspace, answers that none is needed: its
// caller would otherwise allocate whatever its variable held. `arguments` are those after the
// first.
void answer_no_workspace(const char *name, va_list arguments);
