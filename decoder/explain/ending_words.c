// The verdicts where no failed call explains anything: how the run ended is all there is.
#include "decoder/detect/questions.h"
#include "decoder/explain/draft.h"
#include "decoder/explain/phrases.h"

enum { PROCESSES_NAMED = 8 };

static void add_tolerated_error(struct draft *draft) {
    const struct error_evidence *error = &draft->evidence->ending.tolerated_error;
    add_fact(draft, say("Just before the end, %s in %s. Programs often go on after that error, but "
                        "this one may not have.",
                        error->text, place_text(error->place)));
}

void write_crash(struct draft *draft) {
    const struct ending_evidence *ending = &draft->evidence->ending;
    draft->words.summary = say("The process crashed on the host: %s.", ending_text(ending));
    if (ending->exception.is_fatal)
        add_fact(draft,
                 say("Nothing caught this exception: %s", last_words_text(&ending->exception)));
    if (ending->tolerated_error.text)
        add_tolerated_error(draft);
    else if (ending->outlived_error)
        add_fact(draft, say("The process had lived on after its last GPU error: %s.",
                            ending->outlived_error));
    else if (!ending->follows_error)
        add_fact(draft, tr("No GPU error led up to it, so nothing points to the GPU."));
    EACH(call, ending->open_calls)
        if (call->is_on_signalled_thread)
            add_fact(draft, say("That thread was inside %s.", open_call_text(call)));
}

static void add_last_state(struct draft *draft) {
    const struct ending_evidence *ending = &draft->evidence->ending;
    EACH(call, ending->open_calls)
        add_fact(draft, say("A call was in progress: %s.", open_call_text(call)));
    if (ending->last_call)
        add_fact(draft, say("The last GPU call was %s, at %s.", ending->last_call,
                            text_moment(ending->last_call_time, ending->began)));
    EACH(held, ending->held)
        add_fact(draft, say("It held %s on %s at the end.", text_bytes(held->bytes), held->device));
}

static void add_host_memory(struct draft *draft) {
    const struct machine_evidence *machine = &draft->evidence->machine;
    const struct ending_evidence *ending = &draft->evidence->ending;
    if (machine->cgroup_limit)
        add_fact(draft,
                 say("The cgroup limits host memory to %s.", text_bytes(machine->cgroup_limit)));
    if (machine->host_memory)
        add_fact(draft,
                 say("The host had %s of %s available at the start.",
                     text_bytes(machine->host_memory_available), text_bytes(machine->host_memory)));
    if (ending->status.is_known)
        add_fact(draft, say("The process's host memory peaked at %s.",
                            text_bytes(ending->status.peak_host_bytes)));
}

void write_killed(struct draft *draft) {
    const struct ending_evidence *ending = &draft->evidence->ending;
    if (shows(draft, SIGN_STOPPED_BY_SIGNAL)) {
        draft->words.summary = say("The process was stopped by %s.", ending_text(ending));
        if (ending->signal.sender)
            add_fact(draft, say("The signal came from pid %u.", (unsigned)ending->signal.sender));
        add_last_state(draft);
        return;
    }
    if (shows(draft, SIGN_KILLED_FOR_HOST_MEMORY) && shows(draft, SIGN_UNIFIED_MEMORY))
        draft->words.summary = tr("The kernel killed the process for lack of memory, which the "
                                  "device shares with the host.");
    else if (shows(draft, SIGN_KILLED_FOR_HOST_MEMORY))
        draft->words.summary = tr("The kernel killed the process for lack of host memory. The "
                                  "device is not the cause.");
    else if (ending->outlived_error)
        draft->words.summary = tr("The trace just ends, as it does at SIGKILL. The process had "
                                  "gone on working after its last GPU error.");
    else
        draft->words.summary =
            tr("The trace just ends, as it does at SIGKILL. No GPU call had failed.");
    if (shows(draft, SIGN_END_NOT_SEEN) && shows(draft, SIGN_TRACE_JUST_ENDS))
        add_fact(draft,
                 tr("A copy of a trace that was made while its process ran ends the same way."));
    if (shows(draft, SIGN_UNIFIED_MEMORY) && !shows(draft, SIGN_KILLED_FOR_HOST_MEMORY))
        add_fact(draft, tr("The device shares the host's memory, so filling it can make the kernel "
                           "kill the process."));
    add_last_state(draft);
    add_host_memory(draft);
}

void write_hung(struct draft *draft) {
    const struct wait_evidence *wait = &draft->evidence->wait;
    draft->words.summary =
        tr("The run is alive but waits inside a GPU call, and has made no other since.");
    EACH(call, wait->calls)
        add_fact(draft, waiting_text(call));
    draft->figures.of[FIGURE_ELSEWHERE] =
        either(text_join(wait->elsewhere, ", ", PROCESSES_NAMED), NULL);
}

static void write_no_calls(struct draft *draft) {
    draft->words.summary = tr("No GPU call was seen.");
    EACH(command, draft->evidence->run.commands)
        add_fact(draft, say("The command ended with %s.", status_text(command)));
    add_fact(draft, tr("The program may have stopped before it used a GPU, or run on the CPU. A "
                       "fully static or setuid program cannot be traced, nor a child that drops "
                       "LD_PRELOAD, as under sudo or docker."));
}

static void write_disk_limit(struct draft *draft) {
    draft->words.summary = tr("What happened is not known, because the disk limit was reached.");
    EACH(command, draft->evidence->run.commands)
        add_fact(draft, say("The command ended with %s.", status_text(command)));
    add_fact(draft, tr("Recording resumes once old runs are deleted, or GPUTRACE_DISK_LIMIT is "
                       "raised."));
}

static void write_own_exception(struct draft *draft) {
    const struct ending_evidence *ending = &draft->evidence->ending;
    draft->words.summary =
        say("The program stopped at an exception: %s", last_words_text(&ending->exception));
    if (ending->outlived_error)
        add_fact(draft, say("The process had lived on after its last GPU error: %s.",
                            ending->outlived_error));
    else
        add_fact(draft, tr("No GPU call that gputrace saw had failed."));
    draft->figures.of[FIGURE_PLACE] = ending->exception.place;
}

static void write_bad_exit(struct draft *draft) {
    const struct ending_evidence *ending = &draft->evidence->ending;
    if (ending->tolerated_error.text) {
        draft->words.summary = say("The process ended with %s.", ending_text(ending));
        add_tolerated_error(draft);
    } else {
        draft->words.summary =
            say("The process ended with %s, and no GPU error explains that.", ending_text(ending));
    }
}

void write_unknown(struct draft *draft) {
    const struct evidence *evidence = draft->evidence;
    const struct run_status *command = failed_command(&evidence->run);
    if (shows(draft, SIGN_UNEXPLAINED_ERROR))
        draft->words.summary =
            say("A GPU call failed, and the trace does not show why: %s.", evidence->error.text);
    else if (shows(draft, SIGN_OWN_EXCEPTION))
        write_own_exception(draft);
    else if (evidence->run.reached_disk_limit)
        write_disk_limit(draft);
    else if (shows(draft, SIGN_PARTIAL))
        draft->words.summary = tr("The part of the trace that could be read shows no failure.");
    else if (shows(draft, SIGN_NO_CALLS))
        write_no_calls(draft);
    else if (command)
        draft->words.summary = say("The command ended with %s, but its GPU processes saw no error.",
                                   status_text(command));
    else
        write_bad_exit(draft);
}

void write_ok(struct draft *draft) {
    uint64_t peak = draft->evidence->memory.peak;
    if (draft->evidence->probe.is_probe)
        draft->words.summary = tr("The driver starts and finds a device.");
    else if (draft->evidence->ending.has_no_history)
        draft->words.summary = say("The snapshot has no history, so it can show no error and no "
                                   "peak. PyTorch had %s when it was taken.",
                                   text_bytes(peak));
    else if (draft->evidence->ending.end == END_SNAPSHOT)
        draft->words.summary =
            say("The snapshot holds no out-of-memory error. PyTorch's memory peaked at %s in it.",
                text_bytes(peak));
    else if (peak)
        draft->words.summary =
            say("No GPU error went unhandled. Device memory peaked at %s.", text_bytes(peak));
    else
        draft->words.summary = tr("No GPU error went unhandled. No device memory was allocated.");
}
