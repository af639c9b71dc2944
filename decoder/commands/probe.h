// Asks this machine's drivers about themselves, from a child process: a broken driver may hang or
// kill whoever loads it.
#pragma once

#include "decoder/read/trace.h"

// Facts and devices under the names that a trace uses, so that the same diagnosis applies.
// "probe.stopped" says how the child ended if it did not finish, and "probe.step" in what.
struct trace *probe_machine(void);
// The folder or file of a Python package, by the python3 on PATH, without importing it. Or NULL.
const char *locate_python_package(const char *name);
