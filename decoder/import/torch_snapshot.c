#include "decoder/import/torch_snapshot.h"

#include "decoder/import/torch_events.h"
#include "decoder/read/starts.h"
#include "decoder/util/files.h"
#include "decoder/util/language.h"
#include "format/facts.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_name_of_pickle(const char *path) {
    return text_matches("*.pickle", path) || text_matches("*.pickle.gz", path) ||
           text_matches("*.pkl", path) || text_matches("*.pkl.gz", path);
}

bool is_torch_snapshot(const char *path) {
    uint8_t magic[2] = {0};
    int fd = open_regular(path);
    if (fd < 0)
        return false;
    read_at(fd, 0, magic, sizeof magic);
    close(fd);
    bool is_pickle = magic[0] == 0x80 && magic[1] >= 2 && magic[1] <= 5;
    bool is_gzipped = magic[0] == 0x1f && magic[1] == 0x8b;
    return is_pickle || is_gzipped || has_name_of_pickle(path);
}

texts torch_snapshots_in(const char *folder) {
    texts files = list_folder(folder, "*");
    texts snapshots = {0};
    EACH(file, files)
        if (has_name_of_pickle(*file))
            PUSH(snapshots, *file);
    return snapshots;
}

// As in rank3_memory_snapshot.pickle, or step9-rank-3.pkl.
static int64_t rank_in(const char *name, int64_t otherwise) {
    const char *word = strcasestr(name, "rank");
    const char *number = word ? word + strlen("rank") + strspn(word + strlen("rank"), "_-=") : "";
    return isdigit((uint8_t)*number) ? strtol(number, NULL, 10) & INT32_MAX : otherwise;
}

static void put_fact(struct image *image, const char *key, const char *value) {
    gt_note_put(&image->notes, &(struct gt_note){.kind = GT_NOTE_FACT,
                                                 .texts = {gt_text_of(key), gt_text_of(value)}});
}

static void put_variable(struct image *image, const char *name, const char *value) {
    put_fact(image, text("%s%s", GT_FACT_VARIABLE, name), value);
}

static void put_settings(struct image *image, const struct torch_contents *contents, bool is_npu) {
    if (contents->settings)
        put_variable(image, contents->settings_variable, contents->settings);
    else if (contents->is_expandable)
        put_variable(image, is_npu ? "PYTORCH_NPU_ALLOC_CONF" : "PYTORCH_CUDA_ALLOC_CONF",
                     "expandable_segments:True");
}

// Nothing says which card a device is, so no two snapshots are taken to share one.
static void put_devices(struct image *image, const struct torch_history *histories,
                        enum gt_vendor_id vendor, const char *name) {
    const struct gt_vendor_terms *terms = &gt_vendor_terms[vendor];
    gt_note_put(&image->notes, &(struct gt_note){.kind = GT_NOTE_VENDOR,
                                                 GT_NUMBERS(terms->slots.first, terms->slots.count),
                                                 .texts = {gt_text_of(terms->name)}});
    for (int i = 0; i < TORCH_DEVICE_LIMIT; i++)
        if (histories[i].before.count || histories[i].recorded.count)
            gt_note_put(&image->notes,
                        &(struct gt_note){.kind = GT_NOTE_DEVICE,
                                          GT_NUMBERS(gt_slot_of(vendor, i)),
                                          .texts = {{0}, gt_text_of(text("%s:%d", name, i))}});
}

// Where other actions have frames, one with none comes from autograd's thread.
static void name_bare_threads(struct torch_contents *contents, struct torch_sites *sites) {
    const struct torch_site *backward = torch_site_of_backward(sites);
    for (size_t i = 0; contents->history_has_frames && i < TORCH_DEVICE_LIMIT; i++)
        EACH(entry, contents->devices[i].history)
            if (!entry->site &&
                (entry->action == TORCH_ALLOC || entry->action == TORCH_OUT_OF_MEMORY))
                entry->site = backward;
}

// Returns whether the pickle is a snapshot.
static bool convert(struct image *image, struct pickle *pickle, const char *name,
                    uint64_t modified) {
    struct torch_sites sites = torch_sites_begin(pickle, &image->notes);
    struct torch_contents *contents = NEW(struct torch_contents);
    if (!torch_read_contents(contents, pickle, &sites))
        return false;
    name_bare_threads(contents, &sites);
    struct torch_history *histories = NEW_ARRAY(struct torch_history, TORCH_DEVICE_LIMIT);
    const char *history = "whole";
    for (size_t i = 0; i < TORCH_DEVICE_LIMIT; i++) {
        if (!torch_complete_history(&histories[i], &contents->devices[i]))
            return false;
        if (histories[i].before.count || histories[i].after.count)
            history = contents->actions ? "part" : "none";
    }
    enum gt_vendor_id vendor = sites.is_of_npu ? GT_VENDOR_ASCEND : GT_VENDOR_CUDA;
    torch_write_events(image, contents, histories, &sites, vendor);
    torch_sites_end(&sites);
    image->header.flags = sites.is_full ? GT_FILE_NAMES_FULL : 0;

    uint64_t began = contents->first_time ? contents->first_time * 1000 : modified;
    put_devices(image, histories, vendor, name);
    put_settings(image, contents, sites.is_of_npu);
    put_fact(image, GT_FACT_SNAPSHOT_HISTORY, history);
    put_fact(image, GT_FACT_SNAPSHOT_TIMES, contents->first_time ? "yes" : "no");
    put_fact(image, GT_FACT_CLOCK_MONOTONIC, text("%d", TORCH_CLOCK_START));
    put_fact(image, GT_FACT_CLOCK_WALL, text("%" PRIu64, began));
    return true;
}

static const char *complaint_about(enum pickle_fault fault) {
    switch (fault) {
    case PICKLE_IS_SOUND:
        return tr("it is a pickle, but no memory snapshot of PyTorch's");
    case PICKLE_IS_NONE:
        return tr("it is no trace, and no pickle of protocol 2 to 5");
    case PICKLE_NAMES_CODE:
        return tr("the pickle names a function or a class, which no memory snapshot does. Nothing "
                  "in it was run");
    case PICKLE_IS_CUT_OFF:
        return tr("the pickle is empty or cut off");
    case PICKLE_IS_TOO_LARGE:
        return tr("the pickle is past the reader's limits");
    default:
        return tr("the pickle is damaged");
    }
}

const char *torch_snapshot_read(struct run *run, const char *path, int64_t rank) {
    struct stat status;
    int fd = open_regular(path);
    if (fd < 0 || fstat(fd, &status) != 0)
        return strerror(errno);
    const char *name = base_name(path);
    struct image image = {
        .path = "",
        .header = {.version = GT_FORMAT_VERSION, .end = GT_END_EXIT},
        .is_packed = true,
    };
    memcpy(image.header.magic, GT_FILE_MAGIC, GT_MAGIC_SIZE);

    // The image has nothing in the arena, so the many snapshots of a job need the memory of one.
    struct chunk *mark = arena_mark();
    struct pickle pickle;
    enum pickle_fault fault = unpickle(fd, &pickle);
    bool is_read = !fault && convert(&image, &pickle, name, (uint64_t)status.st_mtime * 1000000000);
    arena_rewind(mark);
    if (!is_read || !image.commit.events) {
        image_release(&image);
        return is_read ? tr("the snapshot is empty: PyTorch had taken no device memory")
                       : complaint_about(fault);
    }
    put_fact(&image, GT_FACT_SNAPSHOT, name);
    put_variable(&image, START_VARIABLE, "snapshots");
    if (rank_in(name, rank) >= 0)
        put_variable(&image, "RANK", text("%" PRId64, rank_in(name, rank)));
    require_memory(!image.notes.failed);
    image.header.commits[0] = image.commit;
    struct trace *trace = NEW(struct trace);
    trace->image = image;
    trace_parse_notes(trace);
    PUSH(run->traces, trace);
    return NULL;
}
