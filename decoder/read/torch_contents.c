// The keys are those of torch/csrc/cuda/Module.cpp. torch_npu and ROCm's PyTorch have the same.
#include "decoder/read/torch_contents.h"

const char *const torch_action_names[TORCH_ACTION_COUNT] = {
    "alloc",        "free_requested", "free_completed", "segment_alloc",
    "segment_free", "segment_map",    "segment_unmap",  "oom"};

// No device is that large, and sums of such sizes stay far from overflow.
static const uint64_t largest_size = 1ULL << 48;
static const uint64_t latest_time = 1ULL << 53;

// The texts that are looked for, as the values that they have in one pickle.
struct keys {
    pickled action, active_allocated, addr, address, allocator_settings, blocks, device,
        device_free, device_traces, frames, is_expandable, max_split_size, pool_id, segment_pool_id,
        segments, size, state, stream, time_us, total_size, workspace_snapshot;
};

static struct keys keys_in(struct pickle *pickle) {
    return (struct keys){
        .action = pickled_key(pickle, "action"),
        .active_allocated = pickled_key(pickle, "active_allocated"),
        .addr = pickled_key(pickle, "addr"),
        .address = pickled_key(pickle, "address"),
        .allocator_settings = pickled_key(pickle, "allocator_settings"),
        .blocks = pickled_key(pickle, "blocks"),
        .device = pickled_key(pickle, "device"),
        .device_free = pickled_key(pickle, "device_free"),
        .device_traces = pickled_key(pickle, "device_traces"),
        .frames = pickled_key(pickle, "frames"),
        .is_expandable = pickled_key(pickle, "is_expandable"),
        .max_split_size = pickled_key(pickle, "max_split_size"),
        .pool_id = pickled_key(pickle, "pool_id"),
        .segment_pool_id = pickled_key(pickle, "segment_pool_id"),
        .segments = pickled_key(pickle, "segments"),
        .size = pickled_key(pickle, "size"),
        .state = pickled_key(pickle, "state"),
        .stream = pickled_key(pickle, "stream"),
        .time_us = pickled_key(pickle, "time_us"),
        .total_size = pickled_key(pickle, "total_size"),
        .workspace_snapshot = pickled_key(pickle, "workspace_snapshot"),
    };
}

struct reader {
    struct torch_contents *contents;
    struct torch_sites *sites;
    struct keys keys;
    pickled actions[TORCH_ACTION_COUNT];
    uint64_t items_left; // a pickle can name one long list many times
    bool is_malformed;
};

static struct pickled_items list_in(struct reader *reader, pickled value) {
    struct pickled_items list = pickled_items(value, PICKLED_LIST);
    reader->is_malformed |=
        (value && pickled_kind(value) != PICKLED_LIST) || list.count > reader->items_left;
    reader->items_left = minus(reader->items_left, list.count);
    return reader->is_malformed ? (struct pickled_items){0} : list;
}

static uint64_t optional(pickled dictionary, pickled key) {
    return (uint64_t)pickled_number(pickled_get(dictionary, key));
}

static uint64_t required(struct reader *reader, pickled dictionary, pickled key) {
    pickled value = pickled_get(dictionary, key);
    reader->is_malformed |= pickled_kind(value) != PICKLED_NUMBER || pickled_number(value) < 0;
    return (uint64_t)pickled_number(value);
}

static uint64_t size_in(struct reader *reader, pickled dictionary, pickled key) {
    uint64_t size = required(reader, dictionary, key);
    reader->is_malformed |= size > largest_size;
    return size;
}

static bool is_private_pool(pickled id) {
    struct pickled_items parts = pickled_items(id, PICKLED_LIST);
    return parts.count == 2 && (pickled_number(parts.items[0]) || pickled_number(parts.items[1]));
}

static void read_segment(struct reader *reader, pickled segment) {
    uint64_t device = optional(segment, reader->keys.device);
    bool is_expandable = optional(segment, reader->keys.is_expandable);
    struct torch_entry entry = {
        .action = is_expandable ? TORCH_SEGMENT_MAP : TORCH_SEGMENT_ALLOC,
        .address = required(reader, segment, reader->keys.address),
        .bytes = size_in(reader, segment, reader->keys.total_size),
        .stream = optional(segment, reader->keys.stream),
        .is_private = is_private_pool(pickled_get(segment, reader->keys.segment_pool_id)),
    };
    reader->is_malformed |= device >= TORCH_DEVICE_LIMIT;
    if (reader->is_malformed)
        return;
    torch_entries *at_end = &reader->contents->devices[device].at_end;
    reader->contents->is_expandable |= is_expandable;
    PUSH(*at_end, entry);
    // Blocks fill their segment, and before PyTorch 2.2 have no addresses of their own.
    uint64_t address = entry.address;
    struct pickled_items blocks = list_in(reader, pickled_get(segment, reader->keys.blocks));
    EACH(block, blocks) {
        uint64_t bytes = size_in(reader, *block, reader->keys.size);
        if (pickled_get(*block, reader->keys.state) == reader->keys.active_allocated)
            PUSH(*at_end,
                 (struct torch_entry){
                     .action = TORCH_ALLOC,
                     .address = address,
                     .bytes = bytes,
                     .stream = entry.stream,
                     .site = torch_site_of(reader->sites, pickled_get(*block, reader->keys.frames)),
                     .is_whole_block = true,
                 });
        address += bytes;
    }
}

// Returns false for an action that changes no memory.
static bool read_action(struct reader *reader, pickled action, struct torch_entry *entry) {
    struct torch_contents *contents = reader->contents;
    pickled name = pickled_get(action, reader->keys.action);
    reader->is_malformed |= pickled_kind(name) != PICKLED_TEXT;
    reader->sites->is_of_npu |= name == reader->keys.workspace_snapshot;
    while (entry->action < TORCH_ACTION_COUNT && reader->actions[entry->action] != name)
        entry->action++;
    if (entry->action == TORCH_ACTION_COUNT)
        return false;
    bool is_refusal = entry->action == TORCH_OUT_OF_MEMORY;
    if (is_refusal) { // its size can be any nonsense that the program computed
        entry->address = GT_MIN(optional(action, reader->keys.device_free), largest_size);
        entry->bytes = optional(action, reader->keys.size);
    } else {
        entry->address = required(reader, action, reader->keys.addr);
        entry->bytes = size_in(reader, action, reader->keys.size);
    }
    entry->stream = optional(action, reader->keys.stream);
    entry->is_private = is_private_pool(pickled_get(action, reader->keys.pool_id));
    if (is_refusal || entry->action == TORCH_ALLOC)
        entry->site = torch_site_of(reader->sites, pickled_get(action, reader->keys.frames));
    if (optional(action, reader->keys.time_us) < latest_time)
        entry->time = optional(action, reader->keys.time_us);
    if (entry->time && (!contents->first_time || entry->time < contents->first_time))
        contents->first_time = entry->time;
    contents->history_has_frames |= entry->site != NULL;
    contents->is_expandable |= entry->action == TORCH_SEGMENT_MAP;
    contents->actions++;
    return true;
}

static torch_entries read_history(struct reader *reader, struct pickled_items actions) {
    torch_entries history = {0};
    if (actions.count)
        history.items = NEW_ARRAY(struct torch_entry, actions.count);
    EACH(action, actions) {
        struct torch_entry entry = {0};
        if (read_action(reader, *action, &entry))
            history.items[history.count++] = entry;
    }
    return history;
}

static void read_settings(struct reader *reader, pickled settings) {
    struct torch_contents *contents = reader->contents;
    struct pickled_items pairs = pickled_items(settings, PICKLED_DICTIONARY);
    for (size_t i = 0; i < pairs.count; i += 2) {
        const char *key = pickled_text(pairs.items[i]);
        if (text_matches("PYTORCH_*ALLOC_CONF", key) && *pickled_text(pairs.items[i + 1])) {
            contents->settings_variable = key;
            contents->settings = pickled_text(pairs.items[i + 1]);
        }
        reader->sites->is_of_npu |= text_begins(key, "PYTORCH_NPU");
    }
    int64_t max_split_size = pickled_number(pickled_get(settings, reader->keys.max_split_size));
    contents->max_split_size = max_split_size > 0 ? (uint64_t)max_split_size : 0;
}

bool torch_read_contents(struct torch_contents *contents, struct pickle *pickle,
                         struct torch_sites *sites) {
    struct reader reader = {.contents = contents, .sites = sites, .items_left = pickle->size};
    reader.keys = keys_in(pickle);
    for (size_t i = 0; i < TORCH_ACTION_COUNT; i++)
        reader.actions[i] = pickled_key(pickle, torch_action_names[i]);
    pickled root = pickle->root;
    // torch.cuda.memory_snapshot() gives the segments alone.
    pickled all_segments =
        pickled_kind(root) == PICKLED_LIST ? root : pickled_get(root, reader.keys.segments);
    struct pickled_items segments = list_in(&reader, all_segments);
    EACH(segment, segments)
        read_segment(&reader, *segment);
    struct pickled_items traces = list_in(&reader, pickled_get(root, reader.keys.device_traces));
    for (size_t i = 0; i < GT_MIN(traces.count, (uint32_t)TORCH_DEVICE_LIMIT); i++)
        contents->devices[i].history = read_history(&reader, list_in(&reader, traces.items[i]));
    read_settings(&reader, pickled_get(root, reader.keys.allocator_settings));
    return all_segments && !reader.is_malformed;
}
