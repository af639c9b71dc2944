#include "decoder/read/torch_snapshot.h"

#include "decoder/read/starts.h"
#include "decoder/read/torch_events.h"
#include "decoder/util/files.h"
#include "decoder/util/language.h"
#include "format/facts.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NO_RANK = -1 };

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

// As in rank3_memory_snapshot.pickle, or step9-rank-3.pkl; else NO_RANK.
static int64_t rank_in(const char *path) {
    const char *word = strcasestr(base_name(path), "rank");
    const char *number = word ? word + strlen("rank") + strspn(word + strlen("rank"), "_-=") : "";
    return isdigit((uint8_t)*number) ? strtol(number, NULL, 10) & INT32_MAX : NO_RANK;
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

static enum pickle_fault convert(struct image *image, struct pickle *pickle, const char *name,
                                 uint64_t modified) {
    struct torch_sites sites = torch_sites_begin(pickle, &image->notes);
    struct torch_contents *contents = NEW(struct torch_contents);
    if (!torch_read_contents(contents, pickle, &sites))
        return PICKLE_IS_OF_ANOTHER_FORM;
    name_bare_threads(contents, &sites);
    struct torch_history *histories = NEW_ARRAY(struct torch_history, TORCH_DEVICE_LIMIT);
    const char *history = "whole";
    for (size_t i = 0; i < TORCH_DEVICE_LIMIT; i++) {
        if (!torch_complete_history(&histories[i], &contents->devices[i]))
            return PICKLE_IS_TOO_LARGE;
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
    return PICKLE_IS_SOUND;
}

static const char *complaint_about(enum pickle_fault fault) {
    switch (fault) {
    case PICKLE_IS_SOUND:
        return tr("the snapshot is empty: PyTorch had taken no device memory");
    case PICKLE_IS_OF_ANOTHER_FORM:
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

static const char *add_snapshot(struct run *run, const char *path, int64_t rank, bool *names_code) {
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
    if (!fault)
        fault = convert(&image, &pickle, name, (uint64_t)status.st_mtime * 1000000000);
    arena_rewind(mark);
    *names_code = fault == PICKLE_NAMES_CODE;
    if (fault || !image.commit.events) {
        image_release(&image);
        return complaint_about(fault);
    }
    put_fact(&image, GT_FACT_SNAPSHOT, name);
    put_variable(&image, START_VARIABLE, "snapshots");
    if (rank != NO_RANK)
        put_variable(&image, "RANK", text("%" PRId64, rank));
    require_memory(!image.notes.failed);
    image.header.commits[0] = image.commit;
    struct trace *trace = NEW(struct trace);
    trace->image = image;
    trace_parse_notes(trace);
    PUSH(run->traces, trace);
    return NULL;
}

const char *torch_snapshot_read(struct run *run, const char *path) {
    return add_snapshot(run, path, rank_in(path), &(bool){false});
}

// As in snapshot_3.pickle; else NO_RANK.
static int64_t last_number_in(const char *path) {
    const char *name = base_name(path);
    const char *digit = name + strlen(name);
    while (digit > name && !isdigit((uint8_t)*digit))
        digit--;
    while (digit > name && isdigit((uint8_t)digit[-1]))
        digit--;
    return isdigit((uint8_t)*digit) ? strtol(digit, NULL, 10) & INT32_MAX : NO_RANK;
}

// Two files of one rank are no job, and then none has a rank.
static int64_t *ranks_of(texts files) {
    bool is_word_used = files.count == 1;
    EACH(file, files)
        is_word_used |= rank_in(*file) != NO_RANK;
    int64_t *ranks = NEW_ARRAY(int64_t, files.count);
    struct index taken = {0};
    bool is_any_shared = false;
    for (size_t i = 0; i < files.count; i++) {
        ranks[i] = is_word_used ? rank_in(files.items[i]) : last_number_in(files.items[i]);
        is_any_shared |= ranks[i] != NO_RANK && index_get(&taken, (uint64_t)ranks[i]);
        index_put(&taken, (uint64_t)ranks[i], 1);
    }
    for (size_t i = 0; is_any_shared && i < files.count; i++)
        ranks[i] = NO_RANK;
    return ranks;
}

const char *torch_snapshots_read(struct run *run, texts files) {
    const int64_t *ranks = ranks_of(files);
    size_t before = run->traces.count;
    const char *error = NULL;
    for (size_t i = 0; i < files.count; i++) {
        const char *name = base_name(files.items[i]);
        bool names_code = false;
        const char *reason = add_snapshot(run, files.items[i], ranks[i], &names_code);
        if (reason)
            PUSH(run->problems, error = text("%s: %s", text_clean(name, strlen(name)), reason));
        if (names_code)
            return error;
    }
    return run->traces.count > before ? NULL : error;
}
