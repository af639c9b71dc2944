// The bytes of one trace, gathered from its extents. Whatever is intact is kept, and `problems`
// says what is not.
#pragma once

#include "decoder/util/text.h"
#include "format/layout.h"

// Where a part of the ring lies in the file.
struct ring_piece {
    uint64_t position, offset, size;
};

typedef LIST(struct ring_piece) piece_list;

struct image {
    const char *path;
    struct gt_header header;
    struct gt_commit commit;
    uint64_t read_at; // on the scale of the trace's wall_time()
    bool is_running, is_packed;
    bool is_copy;      // of the trace of a process that still runs
    bool is_unordered; // the commit was lost, so `ring` is the whole ring as it lies in the file
    struct gt_buffer notes, summary, ring;
    // The ring of a finished process stays on disk, so that its size costs no memory.
    piece_list ring_pieces;
    uint64_t ring_size_on_disk;
    LIST(struct gt_event) tail; // what had not reached the ring, in order
    LIST(struct gt_open_call) open_calls;
    texts problems;
};

// Returns NULL, or why the file is no trace.
const char *image_read(struct image *image, const char *path);
// The same, without the part of the ring before a position such as an earlier commit's `ring_end`.
const char *image_read_since(struct image *image, const char *path, uint64_t ring_position);
// Appends up to `size` bytes of a ring on disk, from `position` on.
void image_read_ring(const struct image *image, uint64_t position, uint64_t size,
                     struct gt_buffer *out);
// Gives back the bulk; the header and the lists stay.
void image_release(struct image *image);
bool file_is_being_written(int fd);
// False if it cannot be opened.
bool path_is_being_written(const char *path);
