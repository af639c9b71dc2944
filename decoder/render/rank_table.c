#include "decoder/render/rank_table.h"

#include "decoder/explain/phrases.h"
#include "decoder/names/labels.h"
#include "decoder/render/holder_table.h"

enum { RANK_ROWS = 4 };

struct rank_row {
    const struct subject *subject;
    const struct gt_device_totals *totals; // NULL for a process with no device
    bool has_verdict;
};

static uint64_t peak_of(const struct rank_row *row) {
    return row->totals ? row->totals->watched[GT_WATCH_PEAK].device_bytes : 0;
}

static int most_interesting_first(const void *left, const void *right) {
    const struct rank_row *a = left;
    const struct rank_row *b = right;
    int order = COMPARE(b->has_verdict, a->has_verdict);
    if (!order)
        order = COMPARE(b->subject->ending.is_bad, a->subject->ending.is_bad);
    if (!order)
        order = COMPARE(peak_of(b), peak_of(a));
    return order ? order : COMPARE(a->subject->trace->rank, b->subject->trace->rank);
}

static const char *memory_text(const struct rank_row *row) {
    if (!row->totals)
        return tr("no device memory");
    const struct gt_level *now = &row->totals->now;
    const char *memory =
        say("%s  peak %8s MiB", device_label(row->subject->trace, (unsigned)row->totals->device),
            mebibytes(peak_of(row)));
    uint64_t free_at_peak = minus(now->free_bytes + now->device_bytes_at_sample, peak_of(row));
    return now->total_bytes ? say("%s, %s free", memory, text_bytes(free_at_peak)) : memory;
}

void print_ranks(struct page *page, const struct diagnosis *diagnosis) {
    LIST(struct rank_row) rows = {0};
    EACH(subject, diagnosis->subjects) {
        struct rank_row row = {.subject = subject,
                               .has_verdict = subject == diagnosis->verdict->subject};
        if (!next_device(subject->process, NULL))
            PUSH(rows, row);
        EACH_DEVICE(totals, subject->process) {
            row.totals = totals;
            PUSH(rows, row);
        }
    }
    if (rows.count < 2)
        return;
    SORT(rows, most_interesting_first);
    size_t limit =
        page->options->full_stack || rows.count <= RANK_ROWS + 1 ? rows.count : RANK_ROWS;
    page->label = tr("Ranks");
    for (const struct rank_row *row = rows.items; row < rows.items + limit; row++) {
        const struct verdict *verdict = diagnosis->verdict;
        bool is_other_device = row->totals && row->totals->device != verdict->device &&
                               verdict->kind == VERDICT_OUT_OF_MEMORY;
        bool failed_first = row->has_verdict && verdict->episode->failure && !is_other_device;
        page_row(page, text("%-11s %s; %s%s", process_label(row->subject->trace), memory_text(row),
                            ending_text(&row->subject->ending),
                            failed_first ? tr("; failed first") : ""));
    }
    if (limit < rows.count)
        page_row(page, say("and %zu more (--full)", rows.count - limit));
}
