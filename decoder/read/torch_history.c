#include "decoder/read/torch_history.h"

// The latest entry for each address.
struct latest {
    struct index blocks, segments;
    struct index gradient_sites;
};

static bool is_mapping(const struct torch_entry *entry) {
    return entry->action == TORCH_SEGMENT_MAP || entry->action == TORCH_SEGMENT_UNMAP;
}

static bool is_of_block(const struct torch_entry *entry) {
    return entry->action <= TORCH_FREE_COMPLETED;
}

static bool is_taking(const struct torch_entry *entry) {
    return entry->action == TORCH_ALLOC || entry->action == TORCH_SEGMENT_ALLOC;
}

// NULL for an entry that is of no one block or segment.
static struct index *index_for(struct latest *latest, const struct torch_entry *entry) {
    if (is_mapping(entry) || entry->action == TORCH_OUT_OF_MEMORY)
        return NULL;
    return is_of_block(entry) ? &latest->blocks : &latest->segments;
}

static struct torch_entry with_action(const struct torch_entry *entry, enum torch_action action) {
    struct torch_entry changed = *entry;
    changed.action = (uint8_t)action;
    return changed;
}

// Without C++ frames all of a backward pass is one site, but a gradient keeps its size.
static uint64_t key_of_gradient(const struct torch_entry *entry) {
    return gt_hash_pair(entry->site->id, entry->bytes);
}

// What a backward pass has made and not freed by its end is the gradients. Where its end was not
// seen, only the places that gave gradients before count, if any did.
static void mark_gradients(struct torch_entry *from, const struct torch_entry *end,
                           struct latest *latest, bool has_ended) {
    bool takes_any = has_ended || !latest->gradient_sites.map.count;
    for (struct torch_entry *entry = from; entry && entry < end; entry++) {
        entry->is_gradient =
            entry->action == TORCH_ALLOC &&
            index_pointer(&latest->blocks, entry->address) == entry &&
            (takes_any || index_get(&latest->gradient_sites, key_of_gradient(entry)));
        if (entry->is_gradient)
            index_put(&latest->gradient_sites, key_of_gradient(entry), 1);
    }
}

// What is given back without having been taken was there before.
static void walk(struct torch_history *history, struct latest *latest) {
    struct torch_entry *backward = NULL;
    EACH(entry, history->recorded) {
        if (entry->action == TORCH_ALLOC && torch_phase_of(entry) == GT_PHASE_BACKWARD) {
            backward = backward ? backward : entry;
        } else if (entry->action == TORCH_ALLOC) {
            mark_gradients(backward, entry, latest, true);
            backward = NULL;
        }
        struct index *index = index_for(latest, entry);
        if (!index)
            continue;
        if (!is_taking(entry) && !index_get(index, entry->address))
            PUSH(history->before,
                 with_action(entry, is_of_block(entry) ? TORCH_ALLOC : TORCH_SEGMENT_ALLOC));
        index_put(index, entry->address, (uintptr_t)entry);
    }
    if (backward)
        mark_gradients(backward, history->recorded.items + history->recorded.count, latest, false);
}

// Recording may also have been turned off before the snapshot was taken.
static void meet_the_end(struct torch_history *history, torch_entries at_end,
                         struct latest *latest) {
    struct latest final = {0};
    EACH(entry, at_end)
        if (index_for(&final, entry))
            index_put(index_for(&final, entry), entry->address, 1);
    EACH(entry, history->recorded)
        if (is_taking(entry) && index_pointer(index_for(latest, entry), entry->address) == entry &&
            !index_get(index_for(&final, entry), entry->address))
            PUSH(history->after, with_action(entry, is_of_block(entry) ? TORCH_FREE_COMPLETED
                                                                       : TORCH_SEGMENT_FREE));
    EACH(entry, at_end) {
        struct index *index = index_for(latest, entry);
        struct torch_entry *recorded = index ? index_pointer(index, entry->address) : NULL;
        if (index && !recorded) {
            PUSH(history->before, *entry);
        } else if (recorded && !is_taking(recorded)) {
            PUSH(history->after, *entry);
        } else if (recorded) { // the end knows more
            recorded->bytes = entry->bytes;
            recorded->is_whole_block = entry->is_whole_block;
            recorded->is_private |= entry->is_private;
            recorded->site = recorded->site ? recorded->site : entry->site;
        }
    }
}

static int by_address(const void *a, const void *b) {
    return COMPARE(((const struct torch_piece *)a)->address,
                   ((const struct torch_piece *)b)->address);
}

size_t torch_piece_at(const struct torch_history *history, uint64_t address) {
    const struct torch_piece *piece =
        bsearch(&(struct torch_piece){.address = address}, history->pieces.items,
                history->pieces.count, sizeof *piece, by_address);
    return piece ? (size_t)(piece - history->pieces.items) : 0;
}

static void cut_at_ends(struct torch_history *history, torch_entries entries, struct index *cuts) {
    EACH(entry, entries) {
        uint64_t ends[] = {entry->address, entry->address + entry->bytes};
        for (size_t i = 0; is_mapping(entry) && i < GT_COUNT(ends); i++) {
            if (!index_get(cuts, ends[i]))
                PUSH(history->pieces, (struct torch_piece){.address = ends[i]});
            index_put(cuts, ends[i], 1);
        }
    }
}

// A piece was mapped before if the first that is heard of it is `sign`. Returns the work left.
static uint64_t find_earlier_mappings(struct torch_history *history, torch_entries entries,
                                      enum torch_action sign, uint64_t work) {
    EACH(entry, entries) {
        if (!is_mapping(entry))
            continue;
        struct torch_piece *piece = &history->pieces.items[torch_piece_at(history, entry->address)];
        for (; work && piece->address < entry->address + entry->bytes; piece++, work--) {
            if (piece->state == PIECE_UNTOUCHED && entry->action == sign)
                PUSH(history->before,
                     (struct torch_entry){.action = TORCH_SEGMENT_MAP,
                                          .address = piece->address,
                                          .bytes = piece[1].address - piece->address,
                                          .is_private = entry->is_private});
            piece->state = PIECE_UNMAPPED;
        }
    }
    return work;
}

static int segments_first(const void *left, const void *right) {
    const struct torch_entry *a = left;
    const struct torch_entry *b = right;
    return is_of_block(a) != is_of_block(b) ? COMPARE(is_of_block(a), is_of_block(b))
                                            : COMPARE(b->address, a->address);
}

bool torch_complete_history(struct torch_history *history, const struct torch_device *device) {
    enum { PIECES_AN_ENTRY = 64, PIECES_FOR_FREE = 1 << 16 };
    *history = (struct torch_history){.recorded = device->history};
    struct latest latest = {0};
    walk(history, &latest);
    meet_the_end(history, device->at_end, &latest);

    struct index cuts = {0};
    cut_at_ends(history, device->history, &cuts);
    cut_at_ends(history, device->at_end, &cuts);
    SORT(history->pieces, by_address);
    uint64_t work =
        PIECES_FOR_FREE + PIECES_AN_ENTRY * (device->history.count + device->at_end.count);
    work = find_earlier_mappings(history, device->history, TORCH_SEGMENT_UNMAP, work);
    work = find_earlier_mappings(history, device->at_end, TORCH_SEGMENT_MAP, work);
    // From the highest address, since a block's size depends on where the next one begins.
    SORT(history->before, segments_first);
    return work;
}
