#include "decoder/replay/plot.h"

#include "decoder/replay/track.h"

enum { FAILURE_LANDMARKS = 16, DEPTH_LIMIT = 16, GAPS = 1024 };

enum { LANDMARK_WANTED = 1, LANDMARK_PLACED };

struct device_plotter {
    struct track_builder builder;
    uint64_t events, first_change, last_change; // of the stretch since the last point
    uint64_t peak_epochs[GT_WATCH_INTERVAL];    // to wait for; 0 once they have come
};

struct open_spans {
    struct span items[DEPTH_LIMIT];
    uint32_t depth;
};

struct plotter {
    const struct process *known; // from the first replay
    struct plot plot;
    struct plot_limits limits;
    LIST(struct device_plotter) devices;
    struct index failures; // the times that get a landmark
    struct index open_by_thread;
    LIST(struct open_spans *) open;
    uint64_t gap, launches_a_burst, shortest_span, shortest_stage;
    struct stage_span open_stage;
    bool has_begun;
};

static unsigned landmark_of(int watch) {
    return watch == GT_WATCH_PEAK ? LANDMARK_PEAK : LANDMARK_TENSOR_PEAK;
}

static bool changes_memory(const struct gt_event *event) {
    return (event->op >= GT_OP_ALLOC && event->op <= GT_OP_UNMAP) || event->op == GT_OP_LABEL ||
           event->op == GT_OP_GRADIENT || event->op == GT_OP_CONTEXT_DESTROY ||
           event->op == GT_OP_POOL_INFO || event->op == GT_OP_SEGMENT ||
           event->op == GT_OP_POOL_CLEAR;
}

static struct point *add_watch(struct device_plotter *device, const struct process *process,
                               int watch, uint64_t time, unsigned landmarks) {
    struct gt_snapshot snapshot;
    require_memory(gt_snapshot_init(&snapshot, accounts_of(process),
                                    (uint8_t)device->builder.track.device, watch));
    struct point *point = track_add(&device->builder, &snapshot,
                                    watch == GT_NOW ? time : snapshot.level.time, landmarks);
    gt_snapshot_deinit(&snapshot);
    return point;
}

static void end_stretch(struct device_plotter *device, struct process *process, bool with_its_end) {
    struct gt_device_totals *totals = accounts_of(process)->devices[device->builder.track.device];
    if (!totals || !device->events)
        return;
    device->builder.track.is_thinned |= device->events > 1;
    if (device->events > 1)
        add_watch(device, process, GT_WATCH_INTERVAL, 0, 0);
    if (with_its_end || device->events == 1)
        add_watch(device, process, GT_NOW, device->last_change, 0);
    gt_accounts_mark(totals, GT_WATCH_INTERVAL, device->last_change);
    device->events = 0;
    track_fit_limits(&device->builder);
}

static void add_landmark(struct device_plotter *device, struct process *process, uint64_t time,
                         unsigned landmark) {
    end_stretch(device, process, true);
    struct point *point = add_watch(device, process, GT_NOW, time, landmark);
    struct gt_snapshot now = snapshot_with_tensors(process, device->builder.track.device, GT_NOW);
    point->blocks = blocks_of(process, device->builder.track.device);
    point->tensors = now.tensors;
    point->tensor_count = now.tensor_count;
    point->level.stage = now.level.stage;
}

struct old_moment {
    struct gt_snapshot snapshot;
    unsigned landmarks;
};

static int by_time(const void *a, const void *b) {
    return COMPARE(((const struct old_moment *)a)->snapshot.level.time,
                   ((const struct old_moment *)b)->snapshot.level.time);
}

// Of the events that left the ring, the summary has a coarse history, the peaks and the failures.
static void add_old_moments(struct plotter *plotter, struct device_plotter *device,
                            struct process *process) {
    const struct gt_summary *summary = process->summary;
    unsigned index = device->builder.track.device;
    struct gt_device_totals *totals = summary->ledger.accounts.devices[index];
    LIST(struct old_moment) list = {0};
    if (!totals)
        return;
    for (size_t i = 0; i < summary->ledger.history.count; i++)
        if (summary->ledger.history.points[i].snapshot.device == index)
            PUSH(list, (struct old_moment){.snapshot = summary->ledger.history.points[i].snapshot});
    for (size_t i = 0; i < summary->kept_count; i++) {
        const struct gt_kept_event *kept = &summary->kept[i];
        if (kept->has_holders && kept->event.device == index &&
            index_get(&plotter->failures, kept->event.time)) {
            PUSH(list,
                 (struct old_moment){.snapshot = kept->holders, .landmarks = LANDMARK_FAILURE});
            list.items[list.count - 1].snapshot.level.time = kept->event.time;
        }
    }
    for (int watch = 0; watch < GT_WATCH_COUNT; watch++) {
        bool is_final =
            watch < GT_WATCH_INTERVAL && totals->epochs[watch] == device->peak_epochs[watch];
        if (totals->epochs[watch] && (is_final || watch == GT_WATCH_INTERVAL))
            PUSH(list, (struct old_moment){.snapshot = snapshot_of(process, index, watch),
                                           .landmarks = is_final ? landmark_of(watch) : 0});
        if (is_final)
            device->peak_epochs[watch] = 0;
    }
    SORT(list, by_time);
    EACH(moment, list)
        track_add(&device->builder, &moment->snapshot, moment->snapshot.level.time,
                  moment->landmarks);
    add_watch(device, process, GT_NOW, summary->ledger.time, 0);
    gt_accounts_mark(totals, GT_WATCH_INTERVAL, summary->ledger.time);
}

static void begin(struct plotter *plotter, struct process *process) {
    EACH(device, plotter->devices)
        add_old_moments(plotter, device, process);
    plotter->has_begun = true;
}

static void before_event(void *context, struct process *process, const struct gt_event *event) {
    struct plotter *plotter = context;
    if (!plotter->has_begun)
        begin(plotter, process);
    if (!changes_memory(event))
        return;
    // A free does not always name its device, so every device counts every event.
    EACH(device, plotter->devices) {
        bool has_paused = event->time - device->first_change > device->builder.gap;
        if (has_paused || device->events >= device->builder.stride)
            end_stretch(device, process,
                        event->time - device->last_change > device->builder.gap / 2);
        if (!device->events++)
            device->first_change = event->time;
        device->last_change = event->time;
    }
}

static void add_launch(struct plotter *plotter, const struct gt_event *event) {
    struct burst *last = plotter->plot.bursts.count
                             ? &plotter->plot.bursts.items[plotter->plot.bursts.count - 1]
                             : NULL;
    if (!last || last->count >= plotter->launches_a_burst ||
        event->time - last->begin > plotter->gap) {
        last = APPEND(plotter->plot.bursts);
        *last =
            (struct burst){.begin = event->time, .kernel = event->object, .device = event->device};
    }
    last->end = event->time;
    last->count++;
}

// When there are too many, the short ones go.
static void add_span(struct plotter *plotter, struct span span) {
    if (span.end - span.begin >= plotter->shortest_span)
        PUSH(plotter->plot.spans, span);
    while (plotter->plot.spans.count > plotter->limits.spans) {
        size_t kept = 0;
        plotter->shortest_span = GT_MAX(plotter->shortest_span * 2 + 1, 999U);
        EACH(old, plotter->plot.spans)
            if (old->end - old->begin > plotter->shortest_span)
                plotter->plot.spans.items[kept++] = *old;
        plotter->plot.spans.count = kept;
    }
}

static void close_spans(struct plotter *plotter, struct open_spans *open, uint32_t depth,
                        uint64_t time) {
    while (open->depth > depth) {
        struct span span = open->items[--open->depth];
        span.end = GT_MAX(time, span.begin);
        add_span(plotter, span);
    }
}

// The event names the innermost scope now in force, which names the others.
static void change_spans(struct plotter *plotter, const struct trace *trace,
                         const struct gt_event *event) {
    enum { LONGEST_CHAIN = 64, THREAD_LIMIT = 1 << 14 };
    struct open_spans *open = index_pointer(&plotter->open_by_thread, event->tid);
    if (!open && plotter->open.count == THREAD_LIMIT)
        return;
    if (!open) {
        PUSH(plotter->open, open = NEW(struct open_spans));
        index_put(&plotter->open_by_thread, event->tid, (uintptr_t)open);
    }
    uint32_t chain[LONGEST_CHAIN];
    uint32_t length = 0;
    for (uint64_t id = event->object;
         length < LONGEST_CHAIN && note_of(trace, id, GT_NOTE_SCOPE)->kind;
         id = note_of(trace, id, GT_NOTE_SCOPE)->scope.parent)
        chain[length++] = (uint32_t)id;
    uint32_t same = 0;
    while (same < GT_MIN(open->depth, length) &&
           open->items[same].scope == chain[length - 1 - same])
        same++;
    close_spans(plotter, open, same, event->time);
    for (; open->depth < GT_MIN(length, (uint32_t)DEPTH_LIMIT); open->depth++)
        open->items[open->depth] = (struct span){
            .begin = event->time,
            .scope = chain[length - 1 - open->depth],
            .tid = event->tid,
            .depth = open->depth,
        };
}

static bool joins(struct stage_span *last, struct stage_span next, uint64_t shortest) {
    if (!last || next.end - last->begin >= shortest)
        return false;
    last->end = next.end;
    last->last_step = next.last_step;
    last->phase = GT_PHASE_NONE;
    return true;
}

// When there are too many, short neighbours are joined.
static void close_stage(struct plotter *plotter, uint64_t time) {
    struct plot *plot = &plotter->plot;
    struct stage_span stage = plotter->open_stage;
    stage.end = GT_MAX(time, stage.begin);
    struct stage_span *last =
        plot->stages.count ? &plot->stages.items[plot->stages.count - 1] : NULL;
    if (stage.phase && !joins(last, stage, plotter->shortest_stage))
        PUSH(plot->stages, stage);
    while (plot->stages.count > plotter->limits.spans / 4 + 1 &&
           plotter->shortest_stage < INT64_MAX) {
        size_t kept = 0;
        plotter->shortest_stage = GT_MAX(plotter->shortest_stage * 2, 1000U);
        EACH(old, plot->stages)
            if (!joins(kept ? &plot->stages.items[kept - 1] : NULL, *old, plotter->shortest_stage))
                plot->stages.items[kept++] = *old;
        plot->stages.count = kept;
    }
}

static void change_stage(struct plotter *plotter, const struct gt_event *event) {
    close_stage(plotter, event->time);
    plotter->open_stage = (struct stage_span){.begin = event->time,
                                              .first_step = gt_event_step(event),
                                              .last_step = gt_event_step(event),
                                              .phase = gt_event_phase(event)};
}

static void after_event(void *context, struct process *process, const struct gt_event *event,
                        bool is_summarised) {
    struct plotter *plotter = context;
    if (event->op == GT_OP_LAUNCH && !event->code)
        add_launch(plotter, event);
    else if (event->op == GT_OP_RANGE)
        change_spans(plotter, process->trace, event);
    else if (event->op == GT_OP_STEP)
        change_stage(plotter, event);
    else if (event->op == GT_OP_MARK)
        add_span(plotter, (struct span){
                              .begin = event->time,
                              .end = event->time,
                              .scope = event->object,
                              .tid = event->tid,
                          });
    EACH(device, plotter->devices) {
        const struct gt_device_totals *totals =
            accounts_of(process)->devices[device->builder.track.device];
        if (is_summarised || !totals)
            continue;
        for (int watch = 0; watch < GT_WATCH_INTERVAL; watch++) {
            if (device->peak_epochs[watch] && totals->epochs[watch] >= device->peak_epochs[watch]) {
                device->peak_epochs[watch] = 0;
                add_landmark(device, process, event->time, landmark_of(watch));
            }
        }
        if (event->code && event->device == totals->device &&
            index_get(&plotter->failures, event->time) == LANDMARK_WANTED) {
            index_put(&plotter->failures, event->time, LANDMARK_PLACED);
            add_landmark(device, process, event->time, LANDMARK_FAILURE);
        }
    }
}

static void choose_failures(struct plotter *plotter, time_list failures) {
    for (size_t i = 0; i < failures.count; i++)
        if (i < FAILURE_LANDMARKS / 2 || i + FAILURE_LANDMARKS / 2 >= failures.count)
            index_put(&plotter->failures, failures.items[i], LANDMARK_WANTED);
}

static void add_devices(struct plotter *plotter) {
    const struct process *known = plotter->known;
    LIST(const struct gt_device_totals *) used = {0};
    EACH_DEVICE(totals, known)
    if (totals->allocations)
        PUSH(used, totals);
    size_t accounts = accounts_of(known)->count;
    EACH(totals, used) {
        struct plot_limits limits = {.points = plotter->limits.points / used.count + 1,
                                     .changes = plotter->limits.changes / used.count};
        struct device_plotter *device = APPEND(plotter->devices);
        device->builder = (struct track_builder){
            .track.device = (unsigned)(*totals)->device,
            .limits = limits,
            .accounts = accounts,
            .held = NEW_ARRAY(uint64_t, accounts),
            .scratch = NEW_ARRAY(uint64_t, accounts),
            .stride = minus(known->events, known->launches) / limits.points + 1,
            .gap = plotter->gap,
        };
        device->peak_epochs[GT_WATCH_PEAK] = (*totals)->epochs[GT_WATCH_PEAK];
        device->peak_epochs[GT_WATCH_TENSOR_PEAK] = (*totals)->epochs[GT_WATCH_TENSOR_PEAK];
    }
}

struct plot plot_of(const struct run *run, const struct process *process, time_list failures,
                    struct plot_limits limits) {
    uint64_t gaps = GT_MAX(GT_MIN((size_t)GAPS, limits.points / 8), 1U);
    struct plotter plotter = {
        .known = process,
        .limits = limits,
        .gap = minus(process->last_time, process->first_time) / gaps + 1,
        .launches_a_burst = process->launches / limits.spans + 1,
    };
    choose_failures(&plotter, failures);
    add_devices(&plotter);
    struct replay_options options = {
        .after_event = after_event, .before_event = before_event, .context = &plotter};
    struct process *again = replay(run, process->trace, &options);
    if (!plotter.has_begun)
        begin(&plotter, again);
    EACH(device, plotter.devices) {
        add_landmark(device, again, process->last_time, LANDMARK_END);
        PUSH(plotter.plot.tracks, device->builder.track);
    }
    EACH(open, plotter.open)
        close_spans(&plotter, *open, 0, process->last_time);
    close_stage(&plotter, process->last_work_time);
    process_release(again);
    return plotter.plot;
}

void plot_deinit(struct plot *plot) {
    EACH(track, plot->tracks) {
        for (size_t i = 0; i < track->count; i++)
            free(track->points[i].changes);
        free(track->points);
    }
}
