// Prepares the folder and the environment of a command that is to be recorded, and starts it.
#pragma once

#include "decoder/util/text.h"

#include <sys/types.h>

enum { CANNOT_RUN = 126, NOT_FOUND = 127 }; // a shell's exit codes

// Creates the folder, or a new one here or in the temporary folder, and returns its absolute path.
const char *make_run_folder(const char *wanted);
// With `npu_tensors`, the shim is preloaded under the name that torch_npu wants.
void prepare_environment(const char *folder, const char *start_id, bool npu_tensors);
// The file that execvp would run, or NULL.
const char *find_program(const char *name);
// The absolute path of libgputrace.so. Ends the command if it is missing.
const char *shim_path(void);
// The folder that this command is in.
const char *own_folder(void);
// Looks in the build tree and where the file is installed. Ends the command if it is missing.
const char *installed_file(const char *name, const char *build_folder,
                           const char *installed_folder);
// Says why the program cannot be run, and returns a shell's code for that; or else 0.
int refusal_to_run(const char *name);
// The child is killed if this process is.
pid_t fork_dependant(void);
_Noreturn void become(texts command);
