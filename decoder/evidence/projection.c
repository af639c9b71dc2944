#include "decoder/evidence/projection.h"

#include "decoder/names/modules.h"
#include "decoder/names/numbering.h"

enum { NO_BLOCK = -1, BLOCK_LIMIT = 100000 };

// The block's number if `name` begins with `stem` and a number.
static int64_t block_in(const char *name, const char *stem) {
    const char *digits = text_begins(name, stem) ? name + strlen(stem) : "";
    if (*digits < '0' || *digits > '9')
        return NO_BLOCK;
    return (int64_t)(strtoull(digits, NULL, 10) % BLOCK_LIMIT);
}

static int64_t last_named_block(const struct trace *trace, const char *stem) {
    int64_t last = NO_BLOCK;
    EACH(note, trace->notes) {
        if (note->kind == GT_NOTE_SCOPE)
            last = GT_MAX(last, block_in(note->text, stem));
        else if (note->kind == GT_NOTE_INSTANCE && note->path)
            last = GT_MAX(last, block_in(instance_name(trace, note->id), stem));
    }
    return last;
}

struct row_of_blocks project_row(const struct trace *trace, holders parts,
                                 const struct request *request, size_t fewest_finished) {
    struct row_of_blocks row = {0};
    size_t start;
    size_t length;
    if (request->role == ROLE_GRADIENTS || !find_block_number(request->layer, &start, &length))
        return row;
    const char *stem = text("%.*s", (int)start, request->layer);
    int64_t own = block_in(request->layer, stem);
    struct index finished = {0};
    uint64_t own_bytes = request->bytes;
    EACH(part, parts) {
        int64_t block = part->role == request->role ? block_in(part->name, stem) : NO_BLOCK;
        if (block > own)
            return (struct row_of_blocks){0}; // later blocks have theirs already
        if (block == own) {
            own_bytes += part->bytes;
        } else if (block != NO_BLOCK) {
            index_put(&finished, (uint64_t)block, 1);
            row.held += part->bytes;
        }
    }
    row.finished = finished.map.count;
    // Only if every earlier block kept its memory will the later ones. The first may differ.
    if (!row.finished || row.finished < fewest_finished || row.finished + 1 < (uint64_t)own)
        return (struct row_of_blocks){0};
    int64_t last = GT_MAX(own, last_named_block(trace, stem));
    uint64_t each = row.held / row.finished;
    row.block = (uint64_t)own + 1;
    row.blocks = (uint64_t)last + 1;
    row.still_to_come = each * (uint64_t)(last - own) + minus(each, own_bytes);
    return row;
}
