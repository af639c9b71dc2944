#include "decoder/commands/relay.h"

#include "decoder/util/clock.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

// Without a descriptor to wait on, signals are looked for this often.
enum { BLIND_POLL_MS = 50 };

struct relay *relay_start(pid_t program, texts command) {
    struct relay *relay = NEW(struct relay);
    sigset_t all;
    sigfillset(&all);
    relay->program = program;
    relay->witness = witness_start(program, command);
    relay->signals = signalfd(-1, &all, SFD_CLOEXEC);
    return relay;
}

static bool is_stop_signal(int number) {
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static bool is_from_terminal(const siginfo_t *info) {
    int number = info->si_signo;
    return info->si_code == SI_KERNEL &&
           (number == SIGINT || number == SIGQUIT || number == SIGWINCH || is_stop_signal(number));
}

static bool program_is_in_group(const struct relay *relay) {
    return getpgid(relay->program) == getpgrp();
}

static bool is_for_program(const struct relay *relay, const siginfo_t *info) {
    if (info->si_signo == SIGCHLD && info->si_code > 0)
        return false;
    if (relay->witness.socket < 0 && is_from_terminal(info) && program_is_in_group(relay))
        return false;
    // The wrapper itself is the sender of SIGPIPE and SIGXFSZ, the witness only wakes it, and what
    // the program tells its parent must not come back.
    pid_t sender = info->si_code <= 0 ? info->si_pid : 0;
    return !sender ||
           (sender != getpid() && sender != relay->witness.pid && sender != relay->program);
}

static void drop_held(struct relay *relay, size_t at) {
    relay->held_count--;
    memmove(&relay->held[at], &relay->held[at + 1], (relay->held_count - at) * sizeof *relay->held);
}

// As in the kernel, stopping and continuing cancel each other.
static void drop_opposites(struct relay *relay, int number) {
    for (size_t at = relay->held_count; at-- > 0;) {
        int held = relay->held[at].number;
        if ((number == SIGCONT && is_stop_signal(held)) ||
            (held == SIGCONT && is_stop_signal(number)))
            drop_held(relay, at);
    }
}

static int next_own_signal(siginfo_t *info) {
    sigset_t all;
    sigfillset(&all);
    return sigtimedwait(&all, info, &(struct timespec){0});
}

static void hold_own_signals(struct relay *relay) {
    for (siginfo_t info; relay->held_count < HELD_SIGNAL_LIMIT && next_own_signal(&info) > 0;) {
        if (!is_for_program(relay, &info))
            continue;
        drop_opposites(relay, info.si_signo);
        relay->held[relay->held_count++] = (struct held_signal){
            .number = info.si_signo,
            .has_value = info.si_code == SI_QUEUE,
            .value = info.si_value,
            .due = monotonic_clock() + SAME_SIGNAL_NS,
        };
    }
}

static void note_witnessed(void *context, int number) {
    struct relay *relay = context;
    if (number >= NSIG)
        return;
    relay->witnessed[number].count++;
    relay->witnessed[number].until = monotonic_clock() + SAME_SIGNAL_NS;
}

// A program that has left the process group no longer gets what is sent to it, so neither may the
// witness. What it saw in between is passed on: a signal had better come twice than never.
static void keep_witness_like_program(struct relay *relay) {
    if (relay->witness.socket < 0 || relay->witness_has_left_group == !program_is_in_group(relay))
        return;
    relay->witness_has_left_group = !relay->witness_has_left_group;
    setpgid(relay->witness.pid, relay->witness_has_left_group ? 0 : getpgrp());
    witness_catch_up(&relay->witness, note_witnessed, relay);
    memset(relay->witnessed, 0, sizeof relay->witnessed);
}

// Real-time signals are counted. Of any other kind, several that come together are one.
static void drop_witnessed(struct relay *relay, uint64_t now) {
    bool was_matched[NSIG] = {0};
    for (size_t at = relay->held_count; at-- > 0;) {
        int number = relay->held[at].number;
        if (!relay->witnessed[number].count)
            continue;
        drop_held(relay, at);
        if (number >= SIGRTMIN)
            relay->witnessed[number].count--;
        else
            was_matched[number] = true;
    }
    for (int number = 1; number < NSIG; number++)
        if (was_matched[number] || relay->witnessed[number].until < now)
            relay->witnessed[number].count = 0;
}

static bool one_is_due(const struct relay *relay, uint64_t now) {
    return relay->held_count && relay->held[0].due <= now;
}

static void pass_on_oldest(struct relay *relay) {
    const struct held_signal *oldest = &relay->held[0];
    // A witness that was stopped with the whole group would stay so, and see no more signals.
    if (oldest->number == SIGCONT && relay->witness.socket >= 0)
        kill(relay->witness.pid, SIGCONT);
    if (oldest->has_value)
        sigqueue(relay->program, oldest->number, oldest->value);
    else
        kill(relay->program, oldest->number);
    drop_held(relay, 0);
}

static void sleep_until_news(const struct relay *relay, uint64_t deadline) {
    if (relay->held_count)
        deadline = GT_MIN(deadline, relay->held[0].due);
    for (int number = 1; number < NSIG; number++)
        if (relay->witnessed[number].count)
            deadline = GT_MIN(deadline, relay->witnessed[number].until);
    int milliseconds = (int)(minus(deadline, monotonic_clock()) / 1000000) + 1;
    struct pollfd sources[] = {
        {.fd = relay->held_count < HELD_SIGNAL_LIMIT ? relay->signals : -1, .events = POLLIN},
        {.fd = relay->witness.socket, .events = POLLIN},
    };
    poll(sources, GT_COUNT(sources),
         relay->signals < 0 ? GT_MIN(milliseconds, (int)BLIND_POLL_MS) : milliseconds);
}

void relay_wait(struct relay *relay, uint64_t deadline) {
    sleep_until_news(relay, deadline);
    uint64_t now = monotonic_clock();
    for (int number; (number = witness_next_signal(&relay->witness));)
        note_witnessed(relay, number);
    if (one_is_due(relay, now)) // on a busy machine, the witness may not have run yet
        witness_catch_up(&relay->witness, note_witnessed, relay);
    keep_witness_like_program(relay);
    hold_own_signals(relay);
    drop_witnessed(relay, now);
    while (one_is_due(relay, now))
        pass_on_oldest(relay);
}

void raise_unblocked(int number) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

bool relay_stop_like_program(struct relay *relay, int number) {
    hold_own_signals(relay);
    if (relay->held_count)
        return false;
    witness_wake_with_program(&relay->witness, true);
    raise_unblocked(number);
    witness_wake_with_program(&relay->witness, false);
    return true;
}

void relay_end(struct relay *relay) {
    witness_dismiss(&relay->witness);
    close(relay->signals);
    for (siginfo_t info; next_own_signal(&info) > 0;)
        continue;
}

void await_endings(sigset_t *awaited, sigset_t *given_mask) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    sigemptyset(awaited);
    signal(SIGCHLD, SIG_DFL);
    sigaddset(awaited, SIGCHLD);
    for (size_t i = 0; i < GT_COUNT(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(awaited, endings[i]);
    }
    sigprocmask(SIG_BLOCK, awaited, given_mask);
}

int exit_like(int status) {
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    prctl(PR_SET_DUMPABLE, 0);
    raise_unblocked(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
