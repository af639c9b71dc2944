// PyTorch's memory snapshot: one process's segments at a moment, and the actions that led there.
#include "decoder/attribute/segments.h"
#include "decoder/export/formats.h"
#include "decoder/export/pickle.h"
#include "decoder/names/labels.h"

enum { KEPT_ACTIONS = 1 << 20, SMALL_SEGMENT = 2 << 20 };

struct action {
    const char *name;
    uint64_t time, bytes;
    union {
        uint64_t address;
        uint64_t device_free; // of "oom"
    };
    uint32_t site;
    uint8_t device;
};

struct recording {
    const struct subject *known; // from the first replay
    struct gt_snapshot moment;
    uint8_t last_op;
    struct action *actions; // the latest KEPT_ACTIONS, in a circle
    uint64_t count;
    bool has_stopped;
    uint64_t ring_start; // the time of the oldest event that has its address
    block_list blocks[GT_DEVICE_SLOTS];
};

static void stop(struct recording *recording, const struct process *process) {
    EACH_DEVICE(totals, process)
    recording->blocks[totals->device] = blocks_of(process, (unsigned)totals->device);
    recording->has_stopped = true;
}

static void add_action(struct recording *recording, const char *name, struct action action) {
    action.name = name;
    recording->actions[recording->count++ % KEPT_ACTIONS] = action;
}

// Memory that is no cache's segment is shown as a segment that one block fills.
static void add_block_actions(struct recording *recording, const struct gt_event *event,
                              const struct gt_block *block, bool is_new) {
    const struct gt_accounts *accounts = accounts_of(recording->known->process);
    const struct gt_account *account =
        block && block->account < accounts->count ? &accounts->items[block->account] : NULL;
    if (!account || gt_kind_is_host(account->key.kind))
        return;
    struct action action = {
        .time = event->time,
        .address = block->key,
        .bytes = block->bytes,
        .site = (uint32_t)account->key.site,
        .device = (uint8_t)account->key.device,
    };
    bool is_tensor = block->space == GT_SPACE_TENSOR;
    bool is_block = is_tensor || !account_is_segment(recording->known->attribution, account);
    bool is_mapped = block->space == GT_SPACE_MAPPING && !is_block;
    if (is_new && !is_tensor)
        add_action(recording, is_mapped ? "segment_map" : "segment_alloc", action);
    if (is_block)
        add_action(recording, is_new ? "alloc" : "free_requested", action);
    if (is_block && !is_new)
        add_action(recording, "free_completed", action);
    if (!is_new && !is_tensor)
        add_action(recording, is_mapped ? "segment_unmap" : "segment_free", action);
}

static const struct gt_block *block_at(const struct process *process, const struct gt_event *event,
                                       uint64_t address) {
    bool is_mapping = event->op == GT_OP_MAP || event->op == GT_OP_UNMAP;
    if (event->code || event->flags & GT_EVENT_DEFERRED ||
        (!is_mapping && event->kind == GT_MEMORY_ADDRESSES))
        return NULL;
    const struct gt_ledger *ledger = &process->summary->ledger;
    if (event->kind == GT_MEMORY_TENSOR)
        return gt_ledger_block_of(ledger, event);
    return gt_blocks_find(&ledger->blocks, is_mapping ? GT_SPACE_MAPPING : GT_SPACE_ADDRESS,
                          address);
}

static void before_event(void *context, struct process *process, const struct gt_event *event) {
    struct recording *recording = context;
    if (!recording->ring_start)
        recording->ring_start = event->time;
    if (!recording->has_stopped && event->time > recording->moment.level.time)
        stop(recording, process);
    if (recording->has_stopped || (event->op != GT_OP_FREE && event->op != GT_OP_UNMAP))
        return;
    uint64_t done = 0;
    for (const struct gt_block *block; (block = block_at(process, event, event->address + done));) {
        add_block_actions(recording, event, block, false);
        done += GT_MAX(block->bytes, 1U);
        if (event->op == GT_OP_FREE || done >= event->bytes)
            break;
    }
}

static void after_event(void *context, struct process *process, const struct gt_event *event,
                        bool is_summarised) {
    struct recording *recording = context;
    const struct gt_device_totals *totals = accounts_of(process)->devices[event->device];
    if (is_summarised || recording->has_stopped || !totals)
        return;
    bool has_tensors = totals->epochs[GT_WATCH_TENSOR_PEAK];
    if (event->op == GT_OP_OUT_OF_MEMORY ||
        (event->op == GT_OP_ALLOC && event->code && !has_tensors))
        add_action(recording, "oom",
                   (struct action){
                       .time = event->time,
                       .device_free = totals->now.free_bytes,
                       .bytes = event->bytes,
                       .site = event->site,
                       .device = event->device,
                   });
    else if (event->op == GT_OP_ALLOC || event->op == GT_OP_MAP)
        add_block_actions(recording, event, block_at(process, event, event->address), true);
    // Later events of the same microsecond must not move the moment.
    const struct gt_level *level = &recording->moment.level;
    if (event->time == level->time && event->device == recording->moment.device &&
        totals->now.device_bytes == level->device_bytes &&
        totals->now.tensor_bytes == level->tensor_bytes && event->op == recording->last_op)
        stop(recording, process);
}

static void open_dict(struct pickle *pickle) {
    pickle_op(pickle, PICKLE_DICT);
    pickle_op(pickle, PICKLE_MARK);
}

static void append_dict(struct pickle *pickle) {
    pickle_op(pickle, PICKLE_SET_ITEMS);
    pickle_op(pickle, PICKLE_APPEND);
}

static void put_count(struct pickle *pickle, const char *key, uint64_t value) {
    pickle_text(pickle, key);
    pickle_number(pickle, value);
}

static void put_word(struct pickle *pickle, const char *key, const char *value) {
    pickle_text(pickle, key);
    pickle_text(pickle, value);
}

static void put_frames(struct pickle *pickle, const struct trace *trace, uint64_t site) {
    const struct stack *stack = stack_of(trace, site);
    pickle_text(pickle, "frames");
    if (pickle_repeat(pickle, site))
        return;
    pickle_op(pickle, PICKLE_LIST);
    pickle_remember(pickle, site);
    EACH(frame, stack->frames) {
        if (!pickle_repeat(pickle, (uintptr_t)*frame)) {
            pickle_op(pickle, PICKLE_DICT);
            pickle_remember(pickle, (uintptr_t)*frame);
            pickle_op(pickle, PICKLE_MARK);
            put_word(pickle, "filename", either((*frame)->file, (*frame)->library));
            put_count(pickle, "line", (*frame)->line);
            put_word(pickle, "name", frame_name(*frame));
            pickle_op(pickle, PICKLE_SET_ITEMS);
        }
        pickle_op(pickle, PICKLE_APPEND);
    }
}

static void put_block(struct pickle *pickle, struct process *process, uint64_t address,
                      uint64_t bytes, const struct gt_block *used) {
    if (!bytes)
        return;
    open_dict(pickle);
    put_count(pickle, "address", address);
    put_count(pickle, "size", bytes);
    put_count(pickle, "requested_size", used ? bytes : 0);
    put_word(pickle, "state", used ? "active_allocated" : "inactive");
    put_frames(pickle, process->trace,
               used ? accounts_of(process)->items[used->account].key.site : 0);
    append_dict(pickle);
}

static void put_segment(struct pickle *pickle, struct process *process,
                        const struct segment *segment) {
    const struct gt_account_key *key = &accounts_of(process)->items[segment->account].key;
    open_dict(pickle);
    put_count(pickle, "device", (uint64_t)device_of(process->trace, (unsigned)key->device).index);
    put_count(pickle, "address", segment->address);
    put_count(pickle, "total_size", segment->bytes);
    put_count(pickle, "allocated_size", segment->used);
    put_count(pickle, "active_size", segment->used);
    put_count(pickle, "requested_size", segment->used);
    put_count(pickle, "stream", 0);
    put_word(pickle, "segment_type", segment->bytes <= SMALL_SEGMENT ? "small" : "large");
    put_frames(pickle, process->trace, key->site);
    pickle_text(pickle, "blocks");
    pickle_op(pickle, PICKLE_LIST);
    uint64_t at = segment->address;
    EACH(block, segment->blocks) {
        put_block(pickle, process, at, block->key - at, NULL);
        put_block(pickle, process, block->key, block->bytes, block);
        at = block->key + block->bytes;
    }
    put_block(pickle, process, at, segment->address + segment->bytes - at, NULL);
    append_dict(pickle);
}

static void put_actions(struct pickle *pickle, const struct recording *recording, int index) {
    const struct trace *trace = recording->known->trace;
    for (uint64_t number = minus(recording->count, KEPT_ACTIONS); number < recording->count;
         number++) {
        const struct action *action = &recording->actions[number % KEPT_ACTIONS];
        if (device_of(trace, action->device).index != index)
            continue;
        open_dict(pickle);
        put_word(pickle, "action", action->name);
        if (text_is(action->name, "oom"))
            put_count(pickle, "device_free", action->device_free);
        else
            put_count(pickle, "addr", action->address);
        put_count(pickle, "size", action->bytes);
        put_count(pickle, "stream", 0);
        put_count(pickle, "time_us", wall_time(trace, action->time) / 1000);
        put_frames(pickle, trace, action->site);
        append_dict(pickle);
    }
}

// The failure or else the end, unless the options name another moment.
static void choose_moment(struct recording *recording, const struct diagnosis *diagnosis,
                          const struct view_options *options) {
    const struct verdict *verdict = diagnosis->verdict;
    const struct gt_device_totals *shown = NULL;
    EACH_DEVICE(totals, recording->known->process)
    if (shows_device(options, recording->known->trace, totals->device) &&
        (!shown || totals->device == verdict->device))
        shown = totals;
    recording->moment.level.time = UINT64_MAX;
    if (options->moment != AT_DEFAULT && options->moment != AT_FAILURE) {
        if (shown && options->moment != AT_END)
            recording->moment =
                snapshot_to_show(diagnosis, recording->known, (unsigned)shown->device, options);
    } else if (verdict->holders && verdict->episode->failure) {
        recording->moment = *verdict->holders;
        recording->moment.level.time = last_try(verdict->episode->failure)->time;
        recording->last_op = last_try(verdict->episode->failure)->op;
    }
}

void export_torch(FILE *out, const struct diagnosis *diagnosis,
                  const struct view_options *options) {
    if (!diagnosis->subjects.count)
        fail("%s", tr("No device memory was ever allocated."));
    const struct subject *subject =
        diagnosis->verdict->subject ? diagnosis->verdict->subject : &diagnosis->subjects.items[0];
    struct process *process = subject->process;
    if (diagnosis->subjects.count > 1)
        fprintf(stderr, "gputrace: %s\n",
                say("a snapshot holds one process, and this is %s; choose another with --rank or "
                    "--pid.",
                    process_label(process->trace)));
    struct recording *recording = NEW(struct recording);
    *recording = (struct recording){
        .known = subject,
        .last_op = GT_OP_ALLOC,
        .actions = NEW_ARRAY(struct action, KEPT_ACTIONS),
    };
    choose_moment(recording, diagnosis, options);
    struct process *again =
        replay(diagnosis->run, process->trace,
               &(struct replay_options){
                   .after_event = after_event, .before_event = before_event, .context = recording});
    if (!recording->has_stopped)
        stop(recording, again);
    process_release(again);
    if (process->summary->events && recording->moment.level.time < recording->ring_start)
        fprintf(
            stderr, "gputrace: %s\n",
            say("that moment has left the ring, so the snapshot shows the oldest that is left, %s. "
                "The formats folded, pprof and csv can still show it.",
                text_clock(wall_time(process->trace, recording->ring_start), true)));

    struct pickle pickle = pickle_begin(out);
    int device_count = 1;
    open_dict(&pickle);
    pickle_text(&pickle, "segments");
    pickle_op(&pickle, PICKLE_LIST);
    EACH_DEVICE(totals, process) {
        segment_list segments =
            shows_device(options, process->trace, totals->device)
                ? segments_of(subject->attribution, recording->blocks[totals->device])
                : (segment_list){0};
        EACH(segment, segments)
            put_segment(&pickle, process, segment);
        device_count =
            GT_MAX(device_count, device_of(process->trace, (unsigned)totals->device).index + 1);
    }
    pickle_text(&pickle, "device_traces");
    pickle_op(&pickle, PICKLE_LIST);
    for (int index = 0; index < device_count; index++) {
        pickle_op(&pickle, PICKLE_LIST);
        if (options->device < 0 || options->device == index)
            put_actions(&pickle, recording, index);
        pickle_op(&pickle, PICKLE_APPEND);
    }
    pickle_op(&pickle, PICKLE_SET_ITEMS);
    pickle_op(&pickle, PICKLE_STOP);
}
