// A snapshot's lists of frames, as the notes of a trace.
#pragma once

#include "decoder/read/unpickle.h"
#include "format/event.h"
#include "format/note.h"

struct torch_site {
    uint32_t id;               // 0 if there is no room for more notes
    uint32_t id_for_gradients; // the rules tell these from a backward pass's temporaries
    enum gt_phase phase;       // forward, backward, optimizer or none
};

struct torch_sites {
    struct gt_buffer *notes;
    pickled filename, line, name;
    uint32_t last_id;
    uint32_t allocator_library, other_library;
    struct index by_list, frames, notes_by_content;
    bool is_of_npu, is_full;
};

struct torch_sites torch_sites_begin(struct pickle *pickle, struct gt_buffer *notes);
// NULL if the list is empty.
const struct torch_site *torch_site_of(struct torch_sites *sites, pickled frames);
// For a thread that has no Python frames, where the others have.
const struct torch_site *torch_site_of_backward(struct torch_sites *sites);
// For what has no frames at all. `layer` may be NULL.
const struct torch_site *torch_site_named(struct torch_sites *sites, const char *layer);
// Writes what is known only after all frames have been seen.
void torch_sites_end(struct torch_sites *sites);
