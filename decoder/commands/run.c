// Runs a command under the shim, and reports on it when it or one of its workers fails.
//
// This process only waits and passes on signals. Children do the reading and the printing, so that
// neither a slow disk nor a full pipe holds up a signal, and no report changes how `run` exits.
#include "decoder/attribute/rule_file.h"
#include "decoder/commands/commands.h"
#include "decoder/commands/descriptors.h"
#include "decoder/commands/job.h"
#include "decoder/commands/kernel_kills.h"
#include "decoder/commands/launch.h"
#include "decoder/commands/rehearsal.h"
#include "decoder/commands/relay.h"
#include "decoder/rehearse/family.h"
#include "decoder/util/clock.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_SECONDS = 3 };
static const uint64_t second = 1000000000;

// systemd names the one process that may take a service's sockets, or feed its watchdog.
static void take_over_from_parent(void) {
    static const char *const variables[] = {"LISTEN_PID", "WATCHDOG_PID"};
    for (size_t i = 0; i < GT_COUNT(variables); i++)
        if (text_is(getenv(variables[i]), text("%d", getppid())))
            setenv(variables[i], text("%d", getpid()), 1);
}

// Leaves every signal blocked here, and gives the command those that this process was given.
static pid_t start_command(texts command, const struct rehearsal *rehearsal) {
    sigset_t all;
    sigset_t given_mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &given_mask);
    sighandler_t given_handler = signal(SIGCHLD, SIG_DFL);
    pid_t child = fork_dependant();
    if (child < 0)
        fail("cannot start a process: %s", strerror(errno));
    if (child > 0)
        return child;
    take_over_from_parent();
    if (rehearsal)
        rehearsal_enter(rehearsal);
    signal(SIGCHLD, given_handler);
    sigprocmask(SIG_SETMASK, &given_mask, NULL);
    become(command);
}

// Looks for a failed worker once a second, until it has reported one.
struct lookout {
    pid_t pid; // 0 between looks
    uint64_t next_look;
    bool has_reported;
};

enum { HAS_REPORTED = 10 };

static _Noreturn void look_at_workers(const struct job *job) {
    if (!a_worker_has_failed(job))
        _exit(0);
    // A launcher that notices the failure ends meanwhile, and then one report is enough.
    sleep(GRACE_SECONDS);
    report_on_worker(job);
    _exit(HAS_REPORTED);
}

static void keep_lookout(struct lookout *lookout, const struct job *job) {
    if (monotonic_clock() < lookout->next_look)
        return;
    lookout->next_look = monotonic_clock() + second;
    if (lookout->pid || lookout->has_reported)
        return;
    pid_t child = fork_dependant();
    if (child == 0)
        look_at_workers(job);
    lookout->pid = GT_MAX(child, 0);
}

// Also reaps orphans, as process 1 must.
static int wait_for_command(const struct job *job, struct relay *relay, struct rusage *usage) {
    struct lookout lookout = {.next_look = monotonic_clock() + second};
    for (int stop_signal = 0;;) {
        int status;
        pid_t child = wait4(-1, &status, WNOHANG | WUNTRACED | WCONTINUED, usage);
        bool has_ended = child > 0 && (WIFEXITED(status) || WIFSIGNALED(status));
        if (child == relay->program && has_ended) {
            if (lookout.pid && kill(lookout.pid, SIGKILL) == 0)
                waitpid(lookout.pid, NULL, 0);
            return status;
        }
        if (child == relay->program) {
            stop_signal = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
        } else if (has_ended && child == lookout.pid) {
            lookout.pid = 0;
            lookout.has_reported = status != 0; // or tried to, and would fail again
        } else if (child <= 0) {
            if (stop_signal && relay_stop_like_program(relay, stop_signal))
                stop_signal = 0;
            keep_lookout(&lookout, job);
            relay_wait(relay, lookout.next_look);
        }
    }
}

static bool asks_to_end(const siginfo_t *info) {
    static const int harmless[] = {SIGCHLD, SIGCONT, SIGURG,  SIGWINCH,
                                   SIGTSTP, SIGTTIN, SIGTTOU, SIGXFSZ};
    for (size_t i = 0; i < GT_COUNT(harmless); i++)
        if (info->si_signo == harmless[i])
            return false;
    struct sigaction action;
    return sigaction(info->si_signo, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

// Returns false if a signal cut the wait short, and then the child has been killed.
static bool wait_unless_signalled(pid_t child, uint64_t command_end) {
    sigset_t all;
    sigfillset(&all);
    for (uint64_t deadline = UINT64_MAX; child > 0 && waitpid(child, NULL, WNOHANG) == 0;) {
        if (monotonic_clock() >= deadline) {
            kill(child, SIGKILL);
            return false;
        }
        siginfo_t info;
        if (sigtimedwait(&all, &info, &(struct timespec){.tv_nsec = (long)(second / 10)}) < 0 ||
            !asks_to_end(&info))
            continue;
        // So soon, it may be the wrapper's copy of the very signal that ended the command.
        bool may_be_copy = monotonic_clock() < command_end + SAME_SIGNAL_NS;
        deadline = may_be_copy ? command_end + second : 0;
    }
    return true;
}

// Helpers such as multiprocessing's resource tracker end a moment after their parent.
static bool children_go_on(void) {
    enum { STEPS = 50, STEP_US = 10000 };
    for (int step = 0; step < STEPS;) {
        pid_t orphan = waitpid(-1, NULL, WNOHANG);
        if (orphan < 0)
            return false;
        if (orphan == 0) {
            usleep(STEP_US);
            step++;
        }
    }
    return true;
}

static void say_last_words(const struct job *job, bool command_failed, bool is_rehearsal) {
    uint64_t command_end = monotonic_clock();
    pid_t child = fork_dependant();
    if (child == 0) {
        report_on_command(job, command_failed);
        _exit(0);
    }
    if (!wait_unless_signalled(child, command_end) || !children_go_on())
        return;
    if ((child = fork_dependant()) == 0) {
        fprintf(stderr, "gputrace: %s\n",
                is_rehearsal
                    ? tr("the command has ended, and its children end with the sandbox.")
                    : say("the command has ended, but its children go on. Tracing continues in %s",
                          job->shown_folder));
        _exit(0);
    }
    wait_unless_signalled(child, command_end);
}

// The files that a report opens by name, which may be a descriptor's, as /dev/stdout is.
static texts files_of_report(const struct arguments *arguments) {
    texts files = {0};
    EACH(file, arguments->values[OPTION_RULES])
        PUSH(files, *file);
    EACH(file, arguments->values[OPTION_REPORT_TO])
        PUSH(files, text_is(*file, "-") ? "/proc/self/fd/1" : *file);
    return files;
}

int command_run(const struct arguments *arguments) {
    if (!arguments->operands.count)
        fail("run needs a command, as in: gputrace run -- python app.py");
    int refusal = refusal_to_run(arguments->operands.items[0]);
    if (refusal)
        return refusal;
    const char *card_name = option(arguments, OPTION_SIMULATE);
    struct card card = card_name ? card_named(card_name) : (struct card){0};
    if (!card_name && (option(arguments, OPTION_NETWORK) || option(arguments, OPTION_NO_SANDBOX)))
        fail("--network and --no-sandbox are only for --simulate");
    rules_load(arguments->values[OPTION_RULES]); // a wrong rule is better found before the run
    shim_path();
    if (card_name)
        leave_inherited_children();
    struct job job = job_create(arguments, NULL);
    struct rehearsal rehearsal = {0};
    if (card_name) {
        rehearsal = rehearsal_plan(arguments, card, job.folder);
        rehearsal.sandbox.scratch = scratch_create();
    }
    prepare_environment(job.folder, job.id, option(arguments, OPTION_NPU_TENSORS));
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    uint64_t kills = kernel_kills();
    pid_t child = start_command(arguments->operands, card_name ? &rehearsal : NULL);
    texts needed = files_of_report(arguments);
    PUSH(needed, text("/proc/self/fd/%d", job.folder_fd));
    release_descriptors(needed);
    struct relay *relay = relay_start(child, arguments->operands);
    struct rusage usage;
    int status = wait_for_command(&job, relay, &usage);
    relay_end(relay);
    job_write_status(&job, child, status, &usage, minus(kernel_kills(), kills));
    say_last_words(&job, status != 0, card_name);
    if (card_name) {
        family_end();
        scratch_remove(rehearsal.sandbox.scratch);
    }
    return exit_like(status);
}
