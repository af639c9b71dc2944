// What a snapshot says: for each device, the allocator's state at the end and its latest actions.
#pragma once

#include "decoder/read/torch_sites.h"
#include "decoder/util/text.h"

enum torch_action {
    TORCH_ALLOC,
    TORCH_FREE_REQUESTED,
    TORCH_FREE_COMPLETED,
    TORCH_SEGMENT_ALLOC,
    TORCH_SEGMENT_FREE,
    TORCH_SEGMENT_MAP,
    TORCH_SEGMENT_UNMAP,
    TORCH_OUT_OF_MEMORY,
    TORCH_ACTION_COUNT
};

extern const char *const torch_action_names[TORCH_ACTION_COUNT];

// An action, or a block or a segment as the action that made it.
struct torch_entry {
    uint64_t time;    // in microseconds since 1970, or 0
    uint64_t address; // of a refusal, the device's free bytes
    uint64_t bytes, stream;
    const struct torch_site *site; // NULL if it has no frames
    uint8_t action;
    bool is_whole_block; // or `bytes` are those that were asked for
    bool is_private;     // a graph's pool has it
    bool is_gradient;
};

typedef LIST(struct torch_entry) torch_entries;

static inline enum gt_phase torch_phase_of(const struct torch_entry *entry) {
    return entry->site ? entry->site->phase : GT_PHASE_NONE;
}

struct torch_device {
    torch_entries history;
    torch_entries at_end; // segments, each before its blocks that are in use
};

enum { TORCH_DEVICE_LIMIT = 127 };

struct torch_contents {
    struct torch_device devices[TORCH_DEVICE_LIMIT];
    const char *settings_variable, *settings; // NULL if it does not say
    uint64_t max_split_size;                  // 0 for none
    uint64_t actions, first_time;
    bool history_has_frames, is_expandable;
};

// Returns whether the pickle has the form of a snapshot.
bool torch_read_contents(struct torch_contents *contents, struct pickle *pickle,
                         struct torch_sites *sites);
