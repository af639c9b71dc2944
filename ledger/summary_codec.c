// A summary as rows: a kind, a count, and that many varints. Readers skip kinds and trailing
// numbers that they do not know, and take missing numbers as 0.
#include "ledger/summary.h"

#include <stdlib.h>
#include <string.h>

enum row_kind {
    ROW_STATE = 1,
    ROW_DEVICE = 2,
    ROW_LEVEL = 3, // four follow each device: now, then each watch
    ROW_ACCOUNT = 4,
    ROW_BLOCK = 5,
    ROW_PENDING_FREE = 6,
    ROW_GRAPH_SPAN = 7,
    ROW_HISTORY_POINT = 8,
    ROW_KEPT_EVENT = 9,
    ROW_SNAPSHOT = 10, // of the point or event before it; one level and its holdings follow
    ROW_HOLDING = 11,
    // 12 is taken: version 1 stored its newest blocks there.
    ROW_ROUNDS = 13,
    ROW_GROWTH = 14,
    ROW_TENSOR = 15, // of the block before it
    ROW_DEVICE_TENSORS = 16,
    ROW_FREED_TENSOR = 17, // a device, a watch, and a tensor that was live at that peak
    ROW_KEPT_GROWTH = 18,  // of the event before it: the rounds so far, and a growth
    ROW_POOL = 19,         // a device, a pool, its peak and its limit
};

enum { ROW_WORDS = 32, EVENT_WORDS = sizeof(struct gt_event) / 8 };
enum { WORK_WORD = 2 + EVENT_WORDS }; // of a kept event's row
enum { DEVICE_TENSORS_ROW_SIZE = offsetof(struct gt_device_tensors, freed_since) };
enum { TENSOR_WORDS = sizeof(struct gt_tensor) / 8 };
enum { DEVICE_ROW_SIZE = offsetof(struct gt_device_totals, now) };
// An account's row has all its words in order, but for the pool, which comes before `uses`.
enum {
    ACCOUNT_WORDS = sizeof(struct gt_account) / 8,
    POOL_WORD = offsetof(struct gt_account, key.pool) / 8,
    POOL_PLACE = offsetof(struct gt_account, uses) / 8 - 1,
    BYTES_AFTER_POOL = (POOL_PLACE - POOL_WORD) * 8,
};

_Static_assert(sizeof(struct gt_account) <= ROW_WORDS * sizeof(uint64_t), "an account fits a row");

static void put_row(struct gt_buffer *out, enum row_kind kind, const void *words, size_t size) {
    uint8_t *start = gt_buffer_reserve(out, (size_t)(ROW_WORDS + 2) * GT_VARINT_MAX);
    if (!start)
        return;
    uint8_t *at = gt_write_varint(gt_write_varint(start, kind), size / 8);
    for (size_t offset = 0; offset < size; offset += 8) {
        uint64_t word;
        memcpy(&word, (const uint8_t *)words + offset, sizeof word);
        at = gt_write_varint(at, word);
    }
    out->size += (size_t)(at - start);
}

#define PUT_NUMBERS(out, kind, ...)                                                                \
    put_row(out, kind, (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))

static void put_snapshot(struct gt_buffer *out, const struct gt_snapshot *snapshot) {
    PUT_NUMBERS(out, ROW_SNAPSHOT, snapshot->device);
    put_row(out, ROW_LEVEL, &snapshot->level, sizeof snapshot->level);
    for (size_t i = 0; i < snapshot->count; i++)
        put_row(out, ROW_HOLDING, &snapshot->holdings[i], sizeof snapshot->holdings[i]);
}

static void put_account(struct gt_buffer *out, const struct gt_account *account) {
    uint64_t words[ACCOUNT_WORDS];
    memcpy(words, account, sizeof words);
    memmove(&words[POOL_WORD], &words[POOL_WORD + 1], BYTES_AFTER_POOL);
    words[POOL_PLACE] = account->key.pool;
    put_row(out, ROW_ACCOUNT, words, sizeof words);
}

static void put_kept_event(struct gt_buffer *out, const struct gt_kept_event *kept) {
    uint64_t words[WORK_WORD + 1] = {kept->number, kept->repeats, [WORK_WORD] = kept->work};
    memcpy(&words[2], &kept->event, sizeof kept->event);
    put_row(out, ROW_KEPT_EVENT, words, sizeof words);
    if (kept->has_holders)
        put_snapshot(out, &kept->holders);
    for (size_t i = 0; i < kept->growth_count; i++) {
        uint64_t row[1 + sizeof *kept->growths / 8] = {kept->rounds};
        memcpy(&row[1], &kept->growths[i], sizeof *kept->growths);
        put_row(out, ROW_KEPT_GROWTH, row, sizeof row);
    }
}

static void put_failure(struct gt_buffer *out, const struct gt_logged_failure *failure) {
    put_kept_event(out, &failure->kept);
    for (size_t i = 0; i < failure->follow_up_count; i++)
        put_kept_event(out, &(struct gt_kept_event){.number = failure->follow_ups[i].number,
                                                    .event = failure->follow_ups[i].event});
}

static void put_devices(struct gt_buffer *out, const struct gt_accounts *accounts) {
    for (size_t device = 0; device < GT_DEVICE_SLOTS; device++) {
        const struct gt_device_totals *totals = accounts->devices[device];
        if (!totals)
            continue;
        put_row(out, ROW_DEVICE, totals, DEVICE_ROW_SIZE);
        put_row(out, ROW_LEVEL, &totals->now, sizeof totals->now);
        for (int watch = 0; watch < GT_WATCH_COUNT; watch++)
            put_row(out, ROW_LEVEL, &totals->watched[watch], sizeof totals->now);
        for (size_t pool = 0; pool < GT_POOL_LIMIT; pool++)
            if (totals->pools[pool].peak || totals->pools[pool].limit)
                PUT_NUMBERS(out, ROW_POOL, device, pool, totals->pools[pool].peak,
                            totals->pools[pool].limit);
    }
    for (size_t i = 0; i < accounts->count; i++)
        put_account(out, &accounts->items[i]);
}

static void put_rounds(struct gt_buffer *out, const struct gt_ledger *ledger) {
    const struct gt_rounds *rounds = &ledger->rounds;
    const struct gt_stage *stage = &ledger->accounts.stage;
    PUT_NUMBERS(out, ROW_ROUNDS, rounds->count, rounds->work, rounds->input, rounds->input_before,
                ledger->tensors.peaks, ledger->tensors.input_elements, stage->step, stage->phase,
                stage->pass, stage->pass_in_step, stage->builds_graph, stage->backward_passes);
    for (size_t i = 0; i < rounds->growth_count; i++)
        if (rounds->growths[i].bytes || rounds->growths[i].falls)
            put_row(out, ROW_GROWTH, &rounds->growths[i], sizeof rounds->growths[i]);
}

static void put_tensors_of_device(struct gt_buffer *out, const struct gt_device_tensors *own) {
    put_row(out, ROW_DEVICE_TENSORS, own, DEVICE_TENSORS_ROW_SIZE);
    for (uint64_t watch = 0; watch < GT_PEAK_WATCHES; watch++) {
        for (size_t i = 0; i < own->freed_since[watch].count; i++) {
            uint64_t words[2 + TENSOR_WORDS] = {own->device, watch};
            memcpy(&words[2], &own->freed_since[watch].items[i], sizeof(struct gt_tensor));
            put_row(out, ROW_FREED_TENSOR, words, sizeof words);
        }
    }
}

static void put_block(struct gt_buffer *out, const struct gt_ledger *ledger,
                      const struct gt_block *block) {
    bool is_tensor = block->space == GT_SPACE_TENSOR;
    PUT_NUMBERS(out, ROW_BLOCK, block->key, block->bytes, is_tensor ? 0 : block->link,
                block->account, block->space, block->pool);
    const struct gt_tensor *tensor = is_tensor ? gt_tensor_at(&ledger->tensors, block->link) : NULL;
    if (tensor)
        put_row(out, ROW_TENSOR, tensor, sizeof *tensor);
}

void gt_summary_encode(const struct gt_summary *summary, struct gt_buffer *out) {
    const struct gt_ledger *ledger = &summary->ledger;
    const struct gt_history *history = &ledger->history;
    PUT_NUMBERS(out, ROW_STATE, summary->events, ledger->time, ledger->next_serial,
                ledger->unbacked_tensors, ledger->accounts.work, ledger->accounts.frees,
                history->origin, history->interval, history->open_begin, history->open_end,
                ledger->failed);
    put_devices(out, &ledger->accounts);
    put_rounds(out, ledger);
    for (size_t i = 0; i < ledger->blocks.capacity; i++)
        if (ledger->blocks.slots[i].space)
            put_block(out, ledger, &ledger->blocks.slots[i]);
    for (size_t device = 0; device < GT_DEVICE_SLOTS; device++)
        if (ledger->tensors.devices[device])
            put_tensors_of_device(out, ledger->tensors.devices[device]);
    for (size_t i = 0; i < ledger->pending_free_count; i++) {
        const struct gt_block *block = &ledger->pending_frees[i].block;
        PUT_NUMBERS(out, ROW_PENDING_FREE, ledger->pending_frees[i].tid, block->key, block->bytes,
                    block->link, block->account, block->space, block->pool);
    }
    for (size_t i = 0; i < ledger->graph_spans.count; i++)
        PUT_NUMBERS(out, ROW_GRAPH_SPAN, ledger->graph_spans.items[i].address,
                    ledger->graph_spans.items[i].bytes);
    for (size_t i = 0; i < history->count; i++) {
        const struct gt_history_point *point = &history->points[i];
        PUT_NUMBERS(out, ROW_HISTORY_POINT, point->begin, point->end_device_bytes,
                    point->end_tensor_bytes);
        put_snapshot(out, &point->snapshot);
    }
    for (size_t i = 0; i < summary->kept_count; i++)
        put_kept_event(out, &summary->kept[i]);
    for (size_t i = 0; i < summary->failures.count; i++)
        put_failure(out, &summary->failures.items[i]);
}

struct decoder {
    struct gt_summary *summary;
    struct gt_snapshot *snapshot; // of the last point or event
    bool *has_snapshot;
    struct gt_block *block;                      // the last
    struct gt_level *levels[GT_WATCH_COUNT + 1]; // where the next levels go, last first
    size_t level_count;
};

static bool append(void *array_pointer, size_t *count, const void *item, size_t size) {
    if (!gt_array_grow(array_pointer, *count, size))
        return false;
    uint8_t *array;
    memcpy(&array, array_pointer, sizeof array);
    memcpy(array + (*count)++ * size, item, size);
    return true;
}

static void read_state(struct gt_summary *summary, const uint64_t *words) {
    struct gt_ledger *ledger = &summary->ledger;
    uint64_t *fields[] = {&summary->events,
                          &ledger->time,
                          &ledger->next_serial,
                          &ledger->unbacked_tensors,
                          &ledger->accounts.work,
                          &ledger->accounts.frees,
                          &ledger->history.origin,
                          &ledger->history.interval,
                          &ledger->history.open_begin,
                          &ledger->history.open_end};
    for (size_t i = 0; i < GT_COUNT(fields); i++)
        *fields[i] = words[i];
    ledger->failed = words[GT_COUNT(fields)];
}

static bool read_device(struct decoder *decoder, const uint64_t *words) {
    struct gt_device_totals *totals =
        words[0] < GT_DEVICE_SLOTS
            ? gt_accounts_device(&decoder->summary->ledger.accounts, (uint8_t)words[0])
            : NULL;
    if (!totals)
        return false;
    memcpy(totals, words, DEVICE_ROW_SIZE);
    decoder->level_count = 0;
    for (int watch = GT_WATCH_COUNT; watch-- > 0;)
        decoder->levels[decoder->level_count++] = &totals->watched[watch];
    decoder->levels[decoder->level_count++] = &totals->now;
    return true;
}

static bool read_account(struct gt_accounts *accounts, const uint64_t *words) {
    struct gt_account account;
    memcpy(&account, words, sizeof account);
    memcpy((uint64_t *)&account + POOL_WORD + 1, &words[POOL_WORD], BYTES_AFTER_POOL);
    account.key.pool = words[POOL_PLACE];
    int64_t expected = (int64_t)accounts->count;
    if (account.hosts_tensors > GT_POOL_LIMIT ||
        gt_accounts_open(accounts, &account.key) != expected)
        return false;
    accounts->items[expected] = account;
    accounts->changed[expected / 64] |= 1ULL << expected % 64;
    if (account.key.kind == GT_MEMORY_TENSOR && !(account.key.flags & GT_ACCOUNT_UNBACKED)) {
        struct gt_device_totals *totals = accounts->devices[account.key.device];
        struct gt_pool_totals *pool = &totals->pools[account.key.pool];
        pool->live += account.live;
        pool->peak = GT_MAX(pool->peak, pool->live); // an old summary has no row for the pool
    }
    return true;
}

static bool read_pool(struct gt_accounts *accounts, const uint64_t *words) {
    enum { DEVICE, POOL, PEAK, LIMIT };
    if (words[DEVICE] >= GT_DEVICE_SLOTS || !accounts->devices[words[DEVICE]] ||
        words[POOL] >= GT_POOL_LIMIT)
        return false;
    struct gt_pool_totals *pool = &accounts->devices[words[DEVICE]]->pools[words[POOL]];
    pool->peak = words[PEAK];
    pool->limit = words[LIMIT];
    return true;
}

static bool decode_block(const struct gt_ledger *ledger, const uint64_t *words,
                         struct gt_block *block) {
    enum { KEY, BYTES, LINK, ACCOUNT, SPACE, POOL };
    *block = (struct gt_block){.key = words[KEY],
                               .bytes = words[BYTES],
                               .link = words[LINK],
                               .account = (uint32_t)words[ACCOUNT],
                               .space = (uint16_t)words[SPACE],
                               .pool = (uint16_t)words[POOL]};
    return words[ACCOUNT] < ledger->accounts.count && words[SPACE] &&
           words[SPACE] <= GT_SPACE_MAPPING && words[POOL] < GT_POOL_LIMIT;
}

static bool read_block(struct decoder *decoder, const uint64_t *words) {
    struct gt_ledger *ledger = &decoder->summary->ledger;
    struct gt_block block;
    bool is_new;
    struct gt_block *slot = decode_block(ledger, words, &block)
                                ? gt_blocks_insert(&ledger->blocks, &block, &is_new)
                                : NULL;
    if (!slot)
        return false;
    *slot = block;
    if (block.space == GT_SPACE_TENSOR)
        slot->link = 0;
    decoder->block = slot;
    ledger->highest_pool = GT_MAX(ledger->highest_pool, block.pool);
    return true;
}

static void read_rounds(struct gt_ledger *ledger, const uint64_t *words) {
    uint64_t *fields[] = {&ledger->rounds.count,  &ledger->rounds.work,
                          &ledger->rounds.input,  &ledger->rounds.input_before,
                          &ledger->tensors.peaks, &ledger->tensors.input_elements};
    for (size_t i = 0; i < GT_COUNT(fields); i++)
        *fields[i] = words[i];
    memcpy(&ledger->accounts.stage, &words[GT_COUNT(fields)], sizeof ledger->accounts.stage);
}

static bool read_growth(struct gt_ledger *ledger, const uint64_t *words) {
    if (words[0] >= ledger->accounts.count || !gt_rounds_reserve(&ledger->rounds, words[0] + 1))
        return false;
    memcpy(&ledger->rounds.growths[words[0]], words, sizeof(struct gt_growth));
    return true;
}

static bool read_kept_growth(struct gt_summary *summary, const uint64_t *words) {
    if (!summary->kept_count || words[1] >= summary->ledger.accounts.count)
        return false;
    struct gt_kept_event *kept = &summary->kept[summary->kept_count - 1];
    kept->rounds = words[0];
    return append(&kept->growths, &kept->growth_count, &words[1], sizeof *kept->growths);
}

static bool add_tensor(struct gt_tensor_list *list, const struct gt_ledger *ledger,
                       const uint64_t *words) {
    struct gt_tensor tensor;
    memcpy(&tensor, words, sizeof tensor);
    return tensor.account < ledger->accounts.count && tensor.bytes &&
           gt_tensor_list_add(list, tensor);
}

static bool read_tensor(struct decoder *decoder, const uint64_t *words) {
    struct gt_ledger *ledger = &decoder->summary->ledger;
    if (!decoder->block || decoder->block->space != GT_SPACE_TENSOR ||
        !add_tensor(&ledger->tensors.live, ledger, words))
        return false;
    decoder->block->link = ledger->tensors.live.count;
    return true;
}

static bool read_tensors_of_device(struct gt_ledger *ledger, uint64_t kind, const uint64_t *words) {
    struct gt_device_tensors *own =
        words[0] < GT_DEVICE_SLOTS ? gt_tensors_device(&ledger->tensors, (uint8_t)words[0]) : NULL;
    if (own && kind == ROW_FREED_TENSOR)
        return words[1] < GT_PEAK_WATCHES &&
               add_tensor(&own->freed_since[words[1]], ledger, &words[2]);
    if (own)
        memcpy(own, words, DEVICE_TENSORS_ROW_SIZE);
    return own;
}

static bool read_pending_free(struct gt_ledger *ledger, const uint64_t *words) {
    struct gt_pending_free pending = {.tid = (uint32_t)words[0]};
    return decode_block(ledger, &words[1], &pending.block) &&
           append(&ledger->pending_frees, &ledger->pending_free_count, &pending, sizeof pending);
}

static bool read_owner_of_snapshot(struct decoder *decoder, uint64_t kind, const uint64_t *words) {
    struct gt_summary *summary = decoder->summary;
    struct gt_history *history = &summary->ledger.history;
    decoder->level_count = 0;
    if (kind == ROW_HISTORY_POINT) {
        struct gt_history_point point = {
            .begin = words[0], .end_device_bytes = words[1], .end_tensor_bytes = words[2]};
        if (!history->interval || !append(&history->points, &history->count, &point, sizeof point))
            return false;
        decoder->snapshot = &history->points[history->count - 1].snapshot;
        decoder->has_snapshot = NULL;
        return true;
    }
    struct gt_kept_event kept = {.number = words[0], .repeats = words[1], .work = words[WORK_WORD]};
    memcpy(&kept.event, &words[2], sizeof kept.event);
    if (!append(&summary->kept, &summary->kept_count, &kept, sizeof kept))
        return false;
    decoder->snapshot = &summary->kept[summary->kept_count - 1].holders;
    decoder->has_snapshot = &summary->kept[summary->kept_count - 1].has_holders;
    return true;
}

static bool read_row(struct decoder *decoder, uint64_t kind, const uint64_t *words) {
    struct gt_ledger *ledger = &decoder->summary->ledger;
    struct gt_snapshot *snapshot = decoder->snapshot;
    switch (kind) {
    case ROW_STATE:
        read_state(decoder->summary, words);
        return true;
    case ROW_DEVICE:
        return read_device(decoder, words);
    case ROW_LEVEL:
        if (decoder->level_count)
            memcpy(decoder->levels[--decoder->level_count], words, sizeof(struct gt_level));
        return true;
    case ROW_ACCOUNT:
        return read_account(&ledger->accounts, words);
    case ROW_POOL:
        return read_pool(&ledger->accounts, words);
    case ROW_BLOCK:
        return read_block(decoder, words);
    case ROW_ROUNDS:
        read_rounds(ledger, words);
        return true;
    case ROW_GROWTH:
        return read_growth(ledger, words);
    case ROW_KEPT_GROWTH:
        return read_kept_growth(decoder->summary, words);
    case ROW_TENSOR:
        return read_tensor(decoder, words);
    case ROW_DEVICE_TENSORS:
    case ROW_FREED_TENSOR:
        return read_tensors_of_device(ledger, kind, words);
    case ROW_PENDING_FREE:
        return read_pending_free(ledger, words);
    case ROW_GRAPH_SPAN: // they come in order
        return append(&ledger->graph_spans.items, &ledger->graph_spans.count,
                      &(struct gt_span){.address = words[0], .bytes = words[1]},
                      sizeof(struct gt_span));
    case ROW_HISTORY_POINT:
    case ROW_KEPT_EVENT:
        return read_owner_of_snapshot(decoder, kind, words);
    case ROW_SNAPSHOT:
        if (!snapshot || words[0] >= GT_DEVICE_SLOTS)
            return false;
        snapshot->device = words[0];
        decoder->levels[0] = &snapshot->level;
        decoder->level_count = 1;
        if (decoder->has_snapshot)
            *decoder->has_snapshot = true;
        return true;
    case ROW_HOLDING:
        return snapshot && words[0] < ledger->accounts.count &&
               append(&snapshot->holdings, &snapshot->count, words, sizeof(struct gt_holding));
    default:
        return true;
    }
}

// Of two copies of one event, the one that says more comes first.
static int by_number(const void *left, const void *right) {
    const struct gt_kept_event *a = left;
    const struct gt_kept_event *b = right;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    if (a->has_holders != b->has_holders)
        return b->has_holders - a->has_holders;
    return (b->work > 0) - (a->work > 0);
}

static void order_kept_events(struct gt_summary *summary) {
    if (!summary->kept_count)
        return;
    qsort(summary->kept, summary->kept_count, sizeof *summary->kept, by_number);
    size_t unique = 1;
    for (size_t i = 1; i < summary->kept_count; i++) {
        if (summary->kept[i].number == summary->kept[unique - 1].number)
            gt_kept_event_deinit(&summary->kept[i]);
        else
            summary->kept[unique++] = summary->kept[i];
    }
    summary->kept_count = unique;
}

bool gt_summary_decode(struct gt_summary *summary, struct gt_cursor input) {
    struct decoder decoder = {.summary = summary};
    while (gt_cursor_left(&input)) {
        uint64_t words[ROW_WORDS] = {0};
        uint64_t kind = gt_cursor_varint(&input);
        uint64_t count = gt_cursor_varint(&input);
        for (uint64_t i = 0; i < count && !input.failed; i++) {
            uint64_t word = gt_cursor_varint(&input);
            if (i < ROW_WORDS)
                words[i] = word;
        }
        if (input.failed || !read_row(&decoder, kind, words))
            return false;
    }
    order_kept_events(summary);
    return summary->ledger.history.interval || !summary->ledger.history.count;
}
