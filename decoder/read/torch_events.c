#include "decoder/read/torch_events.h"

#include "decoder/read/torch_blocks.h"
#include "format/batch.h"
#include "vendors/errors.h"

enum { POOL = 1, THREAD = 1, HANDLE = 1 };
enum { EDGE_LIMIT = 1 << 16 };

struct device {
    struct torch_history *history;
    size_t next;
    uint8_t slot;
    uint64_t reserved;
    struct index in_use; // by address: IN_USE or FREED
    // In order, where the large blocks begin and the segments end. An address may be both.
    uint64_t *edges;
    size_t edge_count;
};

enum { IN_USE = 1, FREED };

struct writer {
    struct image *image;
    const struct torch_contents *contents;
    struct gt_batch_writer batch;
    ZSTD_CCtx *compressor;
    uint64_t time;
    uint32_t site_of_segments, site_without_frames;
    enum gt_phase phase;
    uint64_t passes;
    uint32_t first_site_of_pass;
    bool has_left_model; // since the pass's latest allocation
};

static void finish_batch(struct writer *writer) {
    uint64_t count = writer->batch.count;
    struct image *image = writer->image;
    if (count)
        require_memory(gt_batch_finish(&writer->batch, writer->compressor, image->commit.events,
                                       &image->ring));
    image->commit.events += count;
}

static void emit(struct writer *writer, const struct device *device, struct gt_event event) {
    event.time = writer->time;
    event.tid = THREAD;
    event.device = device->slot;
    gt_batch_add(&writer->batch, &event);
    if (writer->batch.count == GT_BATCH_EVENTS)
        finish_batch(writer);
}

static uint16_t call_of(enum torch_action action) {
    return (uint16_t)(action + 1);
}

static size_t first_edge_from(const struct device *device, uint64_t address) {
    size_t low = 0;
    for (size_t high = device->edge_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (device->edges[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_edge(struct device *device, uint64_t address) {
    if (!device->edges)
        device->edges = NEW_ARRAY(uint64_t, EDGE_LIMIT);
    if (device->edge_count == EDGE_LIMIT)
        return;
    uint64_t *at = device->edges + first_edge_from(device, address);
    memmove(at + 1, at, (size_t)(device->edges + device->edge_count++ - at) * sizeof *at);
    *at = address;
}

static void remove_edge(struct device *device, uint64_t address) {
    size_t at = first_edge_from(device, address);
    if (at < device->edge_count && device->edges[at] == address)
        memmove(device->edges + at, device->edges + at + 1,
                (--device->edge_count - at) * sizeof address);
}

// A history has the size that was asked for. The block is rounded up, and a large one keeps the
// rest of a free piece if that is not worth splitting off.
static uint64_t block_size(const struct writer *writer, const struct device *device,
                           const struct torch_entry *entry) {
    if (entry->is_whole_block)
        return entry->bytes;
    uint64_t size = (entry->bytes + BLOCK_UNIT - 1) / BLOCK_UNIT * BLOCK_UNIT;
    size_t next = first_edge_from(device, entry->address + size);
    if (size <= LARGEST_SMALL_BLOCK || writer->contents->is_expandable ||
        next == device->edge_count)
        return size;
    uint64_t piece = device->edges[next] - entry->address;
    uint64_t max_split_size = writer->contents->max_split_size;
    bool is_oversize = max_split_size && size >= max_split_size && piece < 2 * size;
    return piece - size <= LARGEST_SMALL_BLOCK || is_oversize ? piece : size;
}

static uint32_t site_of(const struct writer *writer, const struct torch_entry *entry) {
    if (!entry->site)
        return writer->site_without_frames;
    return entry->is_gradient ? entry->site->id_for_gradients : entry->site->id;
}

static void take_block(struct writer *writer, struct device *device,
                       const struct torch_entry *entry) {
    emit(writer, device,
         (struct gt_event){.op = GT_OP_ALLOC,
                           .call = call_of(TORCH_ALLOC),
                           .kind = GT_MEMORY_TENSOR,
                           .object = POOL,
                           .address = entry->address,
                           .bytes = block_size(writer, device, entry),
                           .stream = entry->stream,
                           .site = site_of(writer, entry)});
    index_put(&device->in_use, entry->address, IN_USE);
    if (entry->bytes > LARGEST_SMALL_BLOCK)
        add_edge(device, entry->address);
}

// As in a trace, it is free from the request on. A history may hold either action alone.
static void give_block(struct writer *writer, struct device *device,
                       const struct torch_entry *entry) {
    if (index_get(&device->in_use, entry->address) != IN_USE)
        return;
    index_put(&device->in_use, entry->address, FREED);
    emit(writer, device,
         (struct gt_event){.op = GT_OP_FREE,
                           .call = call_of(TORCH_FREE_REQUESTED),
                           .kind = GT_MEMORY_TENSOR,
                           .object = POOL,
                           .address = entry->address});
    if (entry->bytes > LARGEST_SMALL_BLOCK)
        remove_edge(device, entry->address);
}

static struct gt_event segment_event(const struct writer *writer, const struct torch_entry *entry,
                                     enum gt_op op, enum gt_memory_kind kind) {
    return (struct gt_event){.op = (uint8_t)op,
                             .call = call_of(entry->action),
                             .kind = (uint8_t)kind,
                             .address = entry->address,
                             .bytes = op == GT_OP_FREE ? 0 : entry->bytes,
                             .site = writer->site_of_segments,
                             .flags = entry->is_private ? GT_EVENT_CAPTURING : 0};
}

static void take_segment(struct writer *writer, struct device *device,
                         const struct torch_entry *entry) {
    emit(writer, device, segment_event(writer, entry, GT_OP_ALLOC, GT_MEMORY_DEVICE));
    struct gt_event claim = segment_event(writer, entry, GT_OP_SEGMENT, GT_MEMORY_TENSOR);
    claim.object = POOL;
    claim.call = 0;
    emit(writer, device, claim);
    add_edge(device, entry->address + entry->bytes);
    device->reserved += entry->bytes;
}

static void give_segment(struct writer *writer, struct device *device,
                         const struct torch_entry *entry) {
    emit(writer, device, segment_event(writer, entry, GT_OP_FREE, GT_MEMORY_DEVICE));
    remove_edge(device, entry->address + entry->bytes);
    device->reserved = minus(device->reserved, entry->bytes);
}

// The mapping alone keeps its memory, once the handle has been let go.
static void map_piece(struct writer *writer, struct device *device, struct torch_entry piece) {
    struct gt_event memory = segment_event(writer, &piece, GT_OP_ALLOC, GT_MEMORY_PHYSICAL);
    struct gt_event mapping = segment_event(writer, &piece, GT_OP_MAP, GT_MEMORY_NONE);
    struct gt_event release = segment_event(writer, &piece, GT_OP_FREE, GT_MEMORY_PHYSICAL);
    memory.address = mapping.extra = release.address = HANDLE;
    struct gt_event claim = {
        .op = GT_OP_SEGMENT, .kind = GT_MEMORY_TENSOR, .object = POOL, .address = piece.address};
    emit(writer, device, memory);
    emit(writer, device, mapping);
    emit(writer, device, release);
    emit(writer, device, claim);
}

static void change_mapping(struct writer *writer, struct device *device,
                           const struct torch_entry *entry) {
    bool maps = entry->action == TORCH_SEGMENT_MAP;
    struct torch_piece *piece =
        &device->history->pieces.items[torch_piece_at(device->history, entry->address)];
    for (; piece->address < entry->address + entry->bytes; piece++) {
        struct torch_entry part = *entry;
        part.address = piece->address;
        part.bytes = piece[1].address - piece->address;
        if (maps && piece->state != PIECE_MAPPED) {
            map_piece(writer, device, part);
            device->reserved += part.bytes;
        } else if (!maps && piece->state == PIECE_MAPPED) {
            device->reserved = minus(device->reserved, part.bytes);
        }
        piece->state = maps ? PIECE_MAPPED : PIECE_UNMAPPED;
    }
    if (!maps)
        emit(writer, device, segment_event(writer, entry, GT_OP_UNMAP, GT_MEMORY_NONE));
}

// The device's size is not known, so it is taken to be what PyTorch had or could have had.
static void refuse(struct writer *writer, struct device *device, const struct torch_entry *entry) {
    emit(writer, device,
         (struct gt_event){.op = GT_OP_MEMORY_INFO,
                           .flags = GT_EVENT_QUERY,
                           .bytes = entry->address,
                           .extra = entry->address + device->reserved});
    emit(writer, device,
         (struct gt_event){.op = GT_OP_OUT_OF_MEMORY,
                           .call = call_of(TORCH_OUT_OF_MEMORY),
                           .code = gt_out_of_memory_code(GT_API_FRAMEWORK),
                           .kind = GT_MEMORY_TENSOR,
                           .object = POOL,
                           .bytes = entry->bytes,
                           .stream = entry->stream,
                           .site = site_of(writer, entry)});
}

static void write_entry(struct writer *writer, struct device *device,
                        const struct torch_entry *entry) {
    static void (*const writers[])(struct writer *, struct device *, const struct torch_entry *) = {
        [TORCH_ALLOC] = take_block,
        [TORCH_FREE_REQUESTED] = give_block,
        [TORCH_FREE_COMPLETED] = give_block,
        [TORCH_SEGMENT_ALLOC] = take_segment,
        [TORCH_SEGMENT_FREE] = give_segment,
        [TORCH_SEGMENT_MAP] = change_mapping,
        [TORCH_SEGMENT_UNMAP] = change_mapping,
        [TORCH_OUT_OF_MEMORY] = refuse,
    };
    writers[entry->action](writer, device, entry);
}

// Each pass counts as a step, since an optimizer need not allocate and so may not show. What is
// computed after a forward pass, such as the loss, is part of it. Layers that are alike have one
// stack, so only a return to the pass's first stack from outside the model begins another.
static void follow_phase(struct writer *writer, const struct torch_site *site) {
    bool was_forward = writer->phase == GT_PHASE_FORWARD;
    bool repeats = writer->has_left_model && site->id == writer->first_site_of_pass;
    bool begins_pass = site->phase == GT_PHASE_FORWARD && (!was_forward || repeats);
    writer->has_left_model = !site->phase;
    if (!begins_pass && (site->phase == writer->phase || (!site->phase && was_forward)))
        return;
    if (begins_pass)
        writer->first_site_of_pass = site->id;
    writer->phase = site->phase;
    writer->passes += begins_pass || !writer->passes;
    emit(writer, &(struct device){.slot = GT_DEVICE_UNKNOWN},
         (struct gt_event){.op = GT_OP_STEP,
                           .address = writer->passes,
                           .bytes = writer->passes,
                           .extra = site->phase});
}

typedef LIST(struct device) device_list;

static const struct torch_entry *next_of(const struct device *device) {
    const torch_entries *recorded = &device->history->recorded;
    return device->next < recorded->count ? &recorded->items[device->next] : NULL;
}

static struct device *earliest_of(device_list devices) {
    struct device *earliest = NULL;
    EACH(device, devices)
        if (next_of(device) && (!earliest || next_of(device)->time < next_of(earliest)->time))
            earliest = device;
    return earliest;
}

// Where there are no times, each action takes the clock's smallest step.
static void write_recorded(struct writer *writer, device_list devices) {
    uint64_t first = writer->contents->first_time;
    for (struct device *device; (device = earliest_of(devices)); device->next++) {
        const struct torch_entry *entry = next_of(device);
        uint64_t time = first ? TORCH_CLOCK_START + minus(entry->time, first) * GT_TIME_UNIT_NS
                              : writer->time + GT_TIME_UNIT_NS;
        writer->time = GT_MAX(writer->time, time);
        if (entry->site)
            follow_phase(writer, entry->site);
        write_entry(writer, device, entry);
    }
}

static void write_names(struct image *image) {
    // Three have the names that they have in a trace.
    const char *names[TORCH_ACTION_COUNT] = {[TORCH_ALLOC] = "tensor_alloc",
                                             [TORCH_FREE_REQUESTED] = "tensor_free",
                                             [TORCH_OUT_OF_MEMORY] = "tensor_out_of_memory"};
    for (enum torch_action action = 0; action < TORCH_ACTION_COUNT; action++)
        gt_note_put(&image->notes,
                    &(struct gt_note){
                        .kind = GT_NOTE_CALL,
                        GT_NUMBERS(call_of(action), GT_API_FRAMEWORK),
                        .texts = {gt_text_of(either(names[action], torch_action_names[action]))},
                    });
    gt_note_put(&image->notes, &(struct gt_note){.kind = GT_NOTE_POOL,
                                                 GT_NUMBERS(POOL),
                                                 .texts = {gt_text_of("PyTorch")}});
}

void torch_write_events(struct image *image, const struct torch_contents *contents,
                        struct torch_history *histories, struct torch_sites *sites,
                        enum gt_vendor_id vendor) {
    struct writer writer = {
        .image = image,
        .contents = contents,
        .compressor = gt_frame_compressor_create(),
        .time = TORCH_CLOCK_START,
        .site_of_segments = torch_site_named(sites, NULL)->id,
        .site_without_frames = torch_site_named(sites, "code with no stack")->id,
    };
    require_memory(writer.compressor && gt_batch_writer_init(&writer.batch));
    write_names(image);
    device_list devices = {0};
    for (int i = 0; i < TORCH_DEVICE_LIMIT; i++)
        if (histories[i].before.count || histories[i].recorded.count)
            PUSH(devices, (struct device){.history = &histories[i], .slot = gt_slot_of(vendor, i)});
    EACH(device, devices)
        EACH(entry, device->history->before)
            write_entry(&writer, device, entry);
    write_recorded(&writer, devices);
    EACH(device, devices)
        EACH(entry, device->history->after)
            write_entry(&writer, device, entry);
    finish_batch(&writer);
    image->header.end_time = writer.time;
    gt_batch_writer_deinit(&writer.batch);
    ZSTD_freeCCtx(writer.compressor);
}
