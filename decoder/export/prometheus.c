// Prometheus's text format.
#include "decoder/export/formats.h"
#include "decoder/export/metrics.h"

#include <inttypes.h>

// Cleaning leaves no line break, and only valid UTF-8.
static const char *label(const char *name, const char *value) {
    const char *clean = text_clean(value, strlen(value));
    return text("%s=\"%s\"", name, text_replace(text_replace(clean, "\\", "\\\\"), "\"", "\\\""));
}

// Containers can share a host name and a pid, and a series that comes twice is an error.
static texts labels_of_devices(const struct metrics *metrics) {
    texts all = {0};
    struct index seen = {0};
    EACH(device, metrics->devices) {
        const char *labels =
            text("%s,%s,pid=\"%" PRIu64 "\"%s,%s,device=\"%d\"", label("run", metrics->run),
                 label("host", device->host), device->pid,
                 device->rank >= 0 ? text(",rank=\"%" PRId64 "\"", device->rank) : "",
                 label("vendor", device->vendor), device->index);
        uint64_t earlier = index_get(&seen, text_key(labels));
        index_put(&seen, text_key(labels), earlier + 1);
        PUSH(all, earlier ? text("%s,namesake=\"%" PRIu64 "\"", labels, earlier) : labels);
    }
    return all;
}

struct metric_family {
    FILE *out;
    const char *name;
};

static struct metric_family begin_family(FILE *out, const char *name, const char *type,
                                         const char *help) {
    fprintf(out, "# HELP gputrace_%s %s\n# TYPE gputrace_%s %s\n", name, help, name, type);
    return (struct metric_family){.out = out, .name = name};
}

static void put_sample(struct metric_family family, const char *labels, uint64_t value) {
    fprintf(family.out, "gputrace_%s{%s} %" PRIu64 "\n", family.name, labels, value);
}

static void print_devices(FILE *out, const struct metrics *metrics) {
    const struct device_metrics *devices = metrics->devices.items;
    texts labels = labels_of_devices(metrics);
    struct metric_family family =
        begin_family(out, "memory_bytes", "gauge", "Device memory that a process holds, by role.");
    for (size_t i = 0; i < labels.count; i++)
        for (int role = 0; role < ROLE_COUNT; role++)
            put_sample(family, text("%s,%s", labels.items[i], label("role", role_names[role])),
                       devices[i].by_role[role]);
    family = begin_family(out, "memory_peak_bytes", "gauge",
                          "The most device memory that a process has held.");
    for (size_t i = 0; i < labels.count; i++)
        put_sample(family, labels.items[i], devices[i].peak);
    family = begin_family(out, "device_headroom_bytes", "gauge",
                          "Free memory of the device, as the process last knew it.");
    for (size_t i = 0; i < labels.count; i++)
        if (devices[i].knows_headroom)
            put_sample(family, labels.items[i], devices[i].headroom);
    family = begin_family(out, "device_capacity_bytes", "gauge", "All memory of the device.");
    for (size_t i = 0; i < labels.count; i++)
        if (devices[i].capacity)
            put_sample(family, labels.items[i], devices[i].capacity);
    family = begin_family(out, "device_info", "gauge", "The model and UUID of the device.");
    for (size_t i = 0; i < labels.count; i++)
        put_sample(family,
                   text("%s,%s,%s", labels.items[i], label("model", devices[i].name),
                        label("uuid", devices[i].identity)),
                   1);
}

void print_metrics(FILE *out, const struct metrics *metrics) {
    const char *run = label("run", metrics->run);
    print_devices(out, metrics);
    put_sample(begin_family(out, "incidents_total", "counter",
                            "Out-of-memory errors that reached the application."),
               run, metrics->incidents);
    put_sample(
        begin_family(out, "running_processes", "gauge", "Recorded processes that still run."), run,
        metrics->running);
    put_sample(begin_family(out, "limit_reached_timestamp_seconds", "gauge",
                            "When the disk limit last kept a process from being recorded, or 0."),
               run, metrics->limit_reached / 1000000000);
    put_sample(begin_family(out, "partial_traces", "gauge",
                            "Traces that are damaged, incomplete or unreadable."),
               run, metrics->partial);
}

// As in `top`, processes that have ended show only when all have, or at a moment that was asked
// for.
void export_prometheus(FILE *out, const struct diagnosis *diagnosis,
                       const struct view_options *options) {
    bool is_any_running = false;
    EACH(subject, diagnosis->subjects)
        is_any_running |= subject->process->end == END_RUNNING;
    struct metrics metrics =
        metrics_of(diagnosis, options, !is_any_running || options->moment != AT_DEFAULT);
    print_metrics(out, &metrics);
}
