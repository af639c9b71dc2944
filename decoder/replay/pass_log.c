#include "decoder/replay/pass_log.h"

#include "decoder/util/fail.h"

#include <stdlib.h>

enum { ENTRY_LIMIT = 400000 };

static struct pass_log *shared(struct pass_log *log) {
    if (log)
        log->references++;
    return log;
}

static void replace(struct pass_log **slot, struct pass_log *log) {
    struct pass_log *old = *slot;
    *slot = shared(log);
    if (old && --old->references == 0) {
        free(old->entries);
        free(old);
    }
}

static void keep_as_earlier(struct pass_logs *logs, struct pass_log *log) {
    const struct pass_log *largest = logs->earlier[EARLIER_LARGEST];
    if (!largest || log->bytes_made >= largest->bytes_made)
        replace(&logs->earlier[EARLIER_LARGEST], log);
    if (log->has_backward)
        replace(&logs->earlier[EARLIER_TRAINING], log);
    replace(&logs->earlier[EARLIER_LATEST], log);
}

static void begin_pass(struct pass_logs *logs, const struct gt_event *event) {
    if (logs->current && !logs->current->is_cut && !logs->current->has_failed)
        keep_as_earlier(logs, logs->current);
    struct pass_log *log = calloc(1, sizeof *log);
    require_memory(log);
    log->input = event->object;
    log->builds_graph = !(event->flags & GT_EVENT_NO_GRADIENTS);
    log->hints = gt_event_pass_hints(event);
    replace(&logs->current, log);
}

static void enter_phase(struct pass_logs *logs, const struct gt_event *event) {
    if (gt_phase_begins_pass(gt_event_phase(event)))
        begin_pass(logs, event);
    if (!logs->current)
        return;
    logs->current->phase = gt_event_phase(event);
    logs->current->has_backward |= logs->current->phase == GT_PHASE_BACKWARD;
}

static bool is_about_a_tensor(const struct gt_event *event) {
    if (event->op == GT_OP_ALLOC || event->op == GT_OP_FREE)
        return event->kind == GT_MEMORY_TENSOR && !event->code;
    return event->op == GT_OP_SAVED || event->op == GT_OP_GRADIENT;
}

void pass_logs_add(struct pass_logs *logs, const struct gt_event *event) {
    if (event->op == GT_OP_STEP)
        enter_phase(logs, event);
    struct pass_log *log = logs->current;
    if (!log)
        return;
    log->has_failed |= event->op == GT_OP_OUT_OF_MEMORY;
    if (!is_about_a_tensor(event) || (log->is_cut = log->count == ENTRY_LIMIT))
        return;
    require_memory(gt_array_grow(&log->entries, log->count, sizeof *log->entries));
    log->bytes_made += event->op == GT_OP_ALLOC ? event->bytes : 0;
    log->entries[log->count++] = (struct pass_entry){
        .address = event->address,
        .bytes = gt_event_obtained(event),
        .site = event->site,
        .shape = gt_event_shape(event),
        .op = event->op,
        .device = event->device,
        .phase = (uint8_t)log->phase,
    };
}

struct pass_logs pass_logs_copy(const struct pass_logs *logs) {
    struct pass_logs copy = {0};
    if (!logs->current || logs->current->is_cut)
        return copy;
    copy.current = shared(logs->current);
    copy.count = logs->current->count;
    for (size_t i = 0; i < EARLIER_COUNT; i++)
        copy.earlier[i] = shared(logs->earlier[i]);
    return copy;
}

void pass_logs_release(struct pass_logs *logs) {
    replace(&logs->current, NULL);
    for (size_t i = 0; i < EARLIER_COUNT; i++)
        replace(&logs->earlier[i], NULL);
}
