#include "decoder/diagnose/verdict.h"

#include "format/surroundings.h"

#include <inttypes.h>
#include <signal.h>

struct verdict *verdict_create(enum verdict_kind kind, enum confidence confidence,
                               struct process *process, const struct failure *failure) {
    struct verdict *verdict = NEW(struct verdict);
    *verdict =
        (struct verdict){kind, confidence, "", process, failure, .device = GT_DEVICE_UNKNOWN};
    if (failure) {
        verdict->time = failure->first.time;
        verdict->site = failure->last.site;
        verdict->device = failure->last.device;
    } else if (process) {
        verdict->time = process->end_time;
    }
    return verdict;
}

const char *verdict_kind_name(enum verdict_kind kind) {
#define NAME(name, kind, heading) kind,
    static const char *const names[] = {VERDICT_KINDS(NAME)};
    return names[kind];
}

const char *verdict_heading(enum verdict_kind kind) {
#define HEADING(name, kind, heading) heading,
    static const char *const headings[] = {VERDICT_KINDS(HEADING)};
    return tr(headings[kind]);
}

const char *confidence_name(enum confidence confidence) {
    static const char *const names[] = {LATER("low"), LATER("medium"), LATER("high")};
    return names[confidence];
}

const char *device_label(unsigned device) {
    return text("%s %u", device & GT_DEVICE_ASCEND ? "NPU" : "GPU", gt_device_index(device));
}

const char *process_label(const struct process *process) {
    const struct trace *trace = process->trace;
    return trace->rank >= 0 ? text("rank %" PRId64, trace->rank) : text("pid %" PRIu64, trace->pid);
}

const char *physical_device(const struct trace *trace, unsigned device) {
    const char *identity = device_of(trace, device).identity;
    if (*identity)
        return text("%s/%s", either(fact(trace, "host"), ""), identity);
    const char *list = fact(trace, device & GT_DEVICE_ASCEND ? "env.ASCEND_RT_VISIBLE_DEVICES"
                                                             : "env.CUDA_VISIBLE_DEVICES");
    const char *entry = gt_visible_device(list, gt_device_index(device));
    const char *number =
        entry ? text("%.*s", (int)strcspn(entry, ","), entry) : text("%u", gt_device_index(device));
    return text("%s/%s-%s", either(fact(trace, "host"), ""),
                device & GT_DEVICE_ASCEND ? "NPU" : "GPU", number);
}

const char *place_of_site(struct process *process, uint64_t site) {
    const struct origin *origin = origin_of(process, site);
    const struct frame *frame = telling_frame(origin);
    if (!frame && origin->stack->frames.count)
        frame = origin->stack->frames.items[0];
    return frame ? frame_text(frame, false) : tr("an unknown place");
}

const char *exception_text(const struct process *process) {
    const struct note *note = note_of(process->trace, process->exception.object, GT_NOTE_TEXT);
    return note->kind ? text("%s: %s", note->texts[0], note->texts[1]) : NULL;
}

const char *signal_text(int number) {
    static const char *const names[] = {
        [SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGQUIT] = "SIGQUIT", [SIGILL] = "SIGILL",
        [SIGTRAP] = "SIGTRAP", [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",
        [SIGKILL] = "SIGKILL", [SIGUSR1] = "SIGUSR1", [SIGSEGV] = "SIGSEGV", [SIGUSR2] = "SIGUSR2",
        [SIGPIPE] = "SIGPIPE", [SIGALRM] = "SIGALRM", [SIGTERM] = "SIGTERM", [SIGXCPU] = "SIGXCPU",
        [SIGXFSZ] = "SIGXFSZ", [SIGSYS] = "SIGSYS"};
    return (size_t)number < GT_COUNT(names) && names[number] ? names[number]
                                                             : text("signal %d", number);
}
