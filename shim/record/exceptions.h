// Records the exceptions that end a program or that it prints: Python's, and uncaught ones of C++.
#pragma once

// These use the loader, so no lock may be held.
void gt_watch_python_exceptions(void);
void gt_watch_cxx_exceptions(void);
// Looks for what keeps tensors alive, as at an out-of-memory error. The caller holds the GIL.
void gt_record_keepers(void);
