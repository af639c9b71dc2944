#include "decoder/names/labels.h"

#include "format/facts.h"

#include <inttypes.h>
#include <signal.h>

const char *device_label(const struct trace *trace, unsigned slot) {
    struct device device = device_of(trace, slot);
    return device.index == NO_INDEX ? device.vendor->label
                                    : text("%s %d", device.vendor->label, device.index);
}

const char *physical_device(const struct trace *trace, unsigned slot) {
    struct device device = device_of(trace, slot);
    const char *host = either(fact(trace, GT_FACT_HOST), "");
    if (*device.identity)
        return text("%s/%s", host, device.identity);
    const char *list = fact(trace, text("%s%s", GT_FACT_VARIABLE, device.vendor->visible_variable));
    const char *entry = gt_visible_device(list, (unsigned)device.index);
    const char *number =
        entry ? text("%.*s", (int)strcspn(entry, ","), entry) : text("%d", device.index);
    return text("%s/%s-%s", host, device.vendor->label, number);
}

static const char *own_name_of(const struct trace *trace) {
    return either(fact(trace, GT_FACT_SNAPSHOT), text("pid %" PRIu64, trace->pid));
}

const char *process_label(const struct trace *trace) {
    return trace->rank >= 0 ? text("rank %" PRId64, trace->rank) : own_name_of(trace);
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

const char *process_title(const struct trace *trace, unsigned slot) {
    texts parts = {0};
    struct device device = device_of(trace, slot);
    if (device.index != NO_INDEX) {
        const char *label = device_label(trace, slot);
        PUSH(parts, *device.name ? text("%s (%s)", label, device.name) : label);
    }
    if (trace->rank >= 0)
        PUSH(parts, process_label(trace));
    PUSH(parts, own_name_of(trace));
    return text_join(parts, ", ", SIZE_MAX);
}

const char *package_of(const char *path) {
    const char *found = strstr(path, "-packages/");
    if (!found)
        return NULL;
    found += strlen("-packages/");
    return text("%.*s", (int)strcspn(found, "/."), found);
}

enum gt_vendor_id vendor_id(const struct gt_vendor_terms *vendor) {
    for (enum gt_vendor_id id = 0; id < GT_VENDOR_COUNT; id++)
        if (text_is(gt_vendor_terms[id].name, vendor->name))
            return id;
    return 0;
}
