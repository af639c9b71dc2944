// Has a Python that loads a stand-in import the package in GPUSIM_PYTHON. PYTHONPATH would not do,
// since launch scripts set their own.
#include <stdlib.h>

__attribute__((weak, visibility("default"))) int Py_IsInitialized(void);
__attribute__((weak, visibility("default"))) int Py_AddPendingCall(int (*)(void *), void *);
__attribute__((weak, visibility("default"))) int PyRun_SimpleStringFlags(const char *, void *);

static int import_package(void *unused) {
    (void)unused;
    // It runs in __main__, and so must bind no name.
    PyRun_SimpleStringFlags(
        "__import__('sys').path.append(__import__('os').getenv('GPUSIM_PYTHON'))\n"
        "__import__('gputrace_rehearsal')",
        NULL);
    return 0;
}

// The loader's lock is held here, so the interpreter has to do it later.
__attribute__((constructor)) static void ask_python(void) {
    if (getenv("GPUSIM_PYTHON") && Py_IsInitialized && Py_IsInitialized())
        Py_AddPendingCall(import_package, NULL);
}
