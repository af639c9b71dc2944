// Passes on to the program each signal that reached `gputrace run` and not the program itself.
//
// The program stays in the wrapper's process group, so the terminal treats it as it would alone.
#pragma once

#include "decoder/commands/witness.h"

// A service manager signals its processes one by one. Copies this close together are one signal,
// so a signal for the wrapper alone is passed on this much later.
static const uint64_t SAME_SIGNAL_NS = 200000000;

enum { HELD_SIGNAL_LIMIT = 1024 };

struct held_signal {
    int number;
    bool has_value;
    union sigval value;
    uint64_t due;
};

struct relay {
    pid_t program;
    int signals; // readable when one is pending
    struct witness witness;
    bool witness_has_left_group;
    struct held_signal held[HELD_SIGNAL_LIMIT]; // oldest first
    size_t held_count;
    struct {
        unsigned count;
        uint64_t until;
    } witnessed[NSIG]; // and not yet matched with one of the wrapper's own
};

// Call with every signal blocked.
struct relay *relay_start(pid_t program, texts command);
// Returns when a signal has come or been passed on, or at `deadline` on the monotonic clock.
void relay_wait(struct relay *relay, uint64_t deadline);
// Stops as the program has, for the shell's job control, until either of them is continued.
// Returns false, without stopping, while there are signals to pass on first.
bool relay_stop_like_program(struct relay *relay, int number);
// For when the program has ended. Drops the signals that have come so far.
void relay_end(struct relay *relay);

// Has the signal's default effect on this process, though it is blocked.
void raise_unblocked(int number);
// Blocks SIGCHLD, and those of the usual requests to end that are not ignored.
void await_endings(sigset_t *awaited, sigset_t *given_mask);
// Dies of the same signal, without a second core dump. Process 1 cannot, and returns a shell's
// code.
int exit_like(int status);
