// Gives each of several rehearsals the same standard input, where that can be done.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct input_mark {
    off_t position; // -1 unless it is a file
    int waiting;    // bytes, in a pipe
    bool is_pipe, is_closed;
};

struct input_mark input_mark(void);
// False if what was read since the mark came from a pipe, and so is gone.
bool input_rewind(struct input_mark mark);
