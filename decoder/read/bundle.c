#include "decoder/read/bundle.h"

#include "decoder/util/files.h"
#include "decoder/util/language.h"
#include "format/frame.h"

#include <errno.h>
#include <unistd.h>

// A frame's `count` is its section; a trace is its sections in this order.
enum section { START = 1, HEADER, NOTES, SUMMARY, RING, TAIL, OPEN_CALLS, PROBLEM, STATUS };
enum { PIECE_SIZE = 4 << 20, EXPANSION_LIMIT = 256, FREE_EXPANSION = 64 << 20 };
static const size_t size_limit = (size_t)16 << 30;

struct stored_header {
    struct gt_header header;
    struct gt_commit commit;
    uint64_t is_running, is_unordered;
};

bool is_bundle(const char *path) {
    char magic[GT_MAGIC_SIZE];
    int fd = open_regular(path);
    bool matches = fd >= 0 && read_at(fd, 0, magic, sizeof magic) && memcmp(magic, BUNDLE_MAGIC, sizeof magic) == 0;
    if (fd >= 0)
        close(fd);
    return matches;
}

static void write_section(FILE *file, enum section section, const void *data, size_t size) {
    static ZSTD_CCtx *compressor;
    static uint64_t number;
    if (!compressor)
        require_memory(compressor = gt_frame_compressor_create());
    for (size_t at = 0; at < size; at += PIECE_SIZE) {
        struct gt_buffer frame = {0};
        struct gt_part piece = {(const uint8_t *)data + at, GT_MIN(size - at, (size_t)PIECE_SIZE)};
        require_memory(gt_frame_put(&frame, compressor, &piece, 1, number++, section));
        fwrite(frame.data, 1, frame.size, file);
        gt_buffer_deinit(&frame);
    }
}

void bundle_write_start(FILE *file, size_t part_count) {
    uint64_t start[] = {GT_FORMAT_VERSION, part_count};
    fwrite(BUNDLE_MAGIC, 1, GT_MAGIC_SIZE, file);
    write_section(file, START, start, sizeof start);
}

// The header comes last: it is what makes the sections before it a whole trace.
void bundle_write_trace(FILE *file, const struct image *image, const struct gt_buffer *notes) {
    struct stored_header stored = {image->header, image->commit, image->is_running, image->is_unordered};
    stored.header.notes_size = notes->size;
    stored.header.flags = 0;
    write_section(file, NOTES, notes->data, notes->size);
    write_section(file, SUMMARY, image->summary.data, image->summary.size);
    write_section(file, RING, image->ring.data, image->ring.size);
    write_section(file, TAIL, image->tail.items, image->tail.count * sizeof *image->tail.items);
    write_section(file, OPEN_CALLS, image->open_calls.items, image->open_calls.count * sizeof *image->open_calls.items);
    EACH(problem, image->problems)
        write_section(file, PROBLEM, *problem, strlen(*problem));
    write_section(file, HEADER, &stored, sizeof stored);
}

void bundle_write_status(FILE *file, const struct run_status *status) {
    const char *json = status_encode(status);
    write_section(file, STATUS, json, strlen(json));
}

static void finish_trace(struct run *run, struct trace **trace, struct gt_cursor content) {
    struct stored_header stored;
    struct image *image = &(*trace)->image;
    gt_cursor_read(&content, &stored, sizeof stored);
    image->header = stored.header;
    image->commit = stored.commit;
    image->is_running = stored.is_running;
    image->is_unordered = stored.is_unordered;
    image->path = "";
    (*trace)->is_packed = true;
    require_memory(gt_buffer_reserve(&image->notes, 0) && !image->summary.failed && !image->ring.failed);
    trace_parse_notes(*trace);
    PUSH(run->traces, *trace);
    *trace = NEW(struct trace);
}

static void add_section(struct run *run, struct trace **trace, uint32_t section, struct gt_cursor content) {
    struct image *image = &(*trace)->image;
    size_t size = gt_cursor_left(&content);
    struct gt_buffer *buffers[] = {[NOTES] = &image->notes, &image->summary, &image->ring};
    if (section >= NOTES && section <= RING)
        gt_buffer_put(buffers[section], content.at, size);
    else if (section == HEADER)
        finish_trace(run, trace, content);
    else if (section == PROBLEM)
        PUSH(image->problems, text_clean((const char *)content.at, GT_MIN(size, (size_t)GT_NOTE_TEXT_MAX)));
    else if (section == STATUS)
        status_decode(run, (const char *)content.at, size);
    for (struct gt_event event; section == TAIL && gt_cursor_read(&content, &event, sizeof event);)
        PUSH(image->tail, event);
    for (struct gt_open_call call; section == OPEN_CALLS && gt_cursor_read(&content, &call, sizeof call);)
        PUSH(image->open_calls, call);
}

const char *bundle_decode(struct run *run, struct gt_cursor content) {
    ZSTD_DCtx *expander = ZSTD_createDCtx();
    struct gt_buffer raw = {0};
    struct trace *trace = NEW(struct trace);
    uint64_t start[2] = {0}; // version, parts
    uint64_t budget = FREE_EXPANSION + gt_cursor_left(&content) * EXPANSION_LIMIT;
    uint64_t expected = 0;
    size_t before = run->traces.count + run->statuses.count;
    bool is_whole = true;
    struct gt_cursor packed;
    for (struct gt_frame frame; start[0] <= GT_FORMAT_VERSION && gt_frame_next(&content, &frame, &packed);) {
        if (frame.raw_size > PIECE_SIZE || frame.raw_size + sizeof *trace > budget ||
            !gt_frame_expand(expander, &frame, packed, &raw))
            continue;
        budget -= frame.raw_size + sizeof *trace;
        is_whole &= frame.first_event == expected;
        expected = frame.first_event + 1;
        struct gt_cursor section = gt_cursor_over(raw.data, raw.size);
        if (frame.count == START)
            gt_cursor_read(&section, start, sizeof start);
        add_section(run, &trace, frame.count, section);
    }
    if (trace->image.notes.size) // cut off before its header
        finish_trace(run, &trace, gt_cursor_over(NULL, 0)), is_whole = false;
    image_release(&trace->image);
    gt_buffer_deinit(&raw);
    ZSTD_freeDCtx(expander);
    size_t parts = run->traces.count + run->statuses.count - before;
    if (start[0] > GT_FORMAT_VERSION)
        return tr("the bundle is from a later gputrace; upgrade gputrace");
    if (parts && (!is_whole || parts < start[1]))
        PUSH(run->problems, tr("the bundle is damaged or cut off"));
    return parts ? NULL : tr("the bundle is damaged or cut off");
}

const char *bundle_read(struct run *run, const char *path) {
    size_t size;
    const char *content = read_whole(path, size_limit, &size);
    return content ? bundle_decode(run, gt_cursor_over(content, size)) : strerror(errno);
}
