#include "ledger/summary.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static struct gt_summary summary;
static uint64_t now, passes;

#define APPLY(operation, ...)                                                                      \
    gt_summary_fold(&summary,                                                                      \
                    &(struct gt_event){.time = now += 1000, .op = GT_OP_##operation, __VA_ARGS__})

static void start(void) {
    gt_summary_init(&summary, 4);
}

static void take(uint64_t address, uint64_t bytes, uint32_t shape) {
    APPLY(ALLOC, .kind = GT_MEMORY_TENSOR, .address = address, .bytes = bytes,
          .object = shape * GT_POOL_LIMIT);
}

static void give(uint64_t address) {
    APPLY(FREE, .kind = GT_MEMORY_TENSOR, .address = address);
}

static void enter(enum gt_phase phase, uint64_t input) {
    passes += gt_phase_begins_pass(phase);
    APPLY(STEP, .bytes = passes, .address = passes, .extra = phase, .stream = input);
}

static void store_and_read_back(void) {
    struct gt_buffer stored = {0};
    gt_summary_encode(&summary, &stored);
    gt_summary_deinit(&summary);
    start();
    cr_assert(gt_summary_decode(&summary, gt_cursor_over(stored.data, stored.size)));
    gt_buffer_deinit(&stored);
}

static struct gt_growth growth(void) {
    return summary.ledger.rounds.growths[0];
}

// A bit for each shape.
static uint64_t shapes_at(int watch) {
    struct gt_tensor_list list = {0};
    uint64_t shapes = 0;
    cr_assert(gt_tensors_list(&summary.ledger.tensors, &summary.ledger.accounts, 0, watch, &list));
    for (size_t i = 0; i < list.count; i++)
        shapes += 1ULL << list.items[i].shape;
    free(list.items);
    return shapes;
}

Test(tensors, of_the_peak_are_known_after_they_are_freed, .init = start) {
    take(100, 10, 1);
    take(200, 10, 2);
    give(100);
    take(300, 50, 3);
    cr_expect_eq(shapes_at(GT_WATCH_TENSOR_PEAK), 0xc);
    give(200);
    store_and_read_back();
    take(100, 5, 4);
    give(300);
    cr_expect_eq(shapes_at(GT_WATCH_TENSOR_PEAK), 0xc);
    cr_expect_eq(shapes_at(GT_NOW), 0x10);
}

Test(growth, counts_what_each_pass_leaves_behind_until_a_backward_pass_frees_it, .init = start) {
    for (uint64_t pass = 1; pass <= 5; pass++) {
        enter(GT_PHASE_FORWARD, 8);
        store_and_read_back();
        take(pass * 100, 10, 1);
    }
    cr_expect(growth().rises_in_blocks == 4 && growth().bytes == 40);
    enter(GT_PHASE_BACKWARD, 0);
    for (uint64_t pass = 1; pass <= 5; pass++)
        give(pass * 100);
    enter(GT_PHASE_NONE, 0);
    cr_expect(growth().rises == 0 && growth().given_back == 40);
}

static void replace_by_larger(enum gt_phase phase, uint64_t input_growth) {
    for (uint64_t pass = 1; pass <= 6; pass++) {
        enter(phase, 8 + pass * input_growth);
        take(pass * 100, pass * 10, 1);
        give((pass - 1) * 100);
    }
}

Test(growth, of_one_block_counts, .init = start) {
    replace_by_larger(GT_PHASE_FORWARD, 0);
    cr_expect(growth().rises == 5 && growth().rises_in_blocks == 1);
}

Test(growth, of_one_block_does_not_count_where_it_follows_the_input, .init = start) {
    replace_by_larger(GT_PHASE_FORWARD, 1);
    cr_expect_eq(growth().rises, 0);
}

Test(growth, is_not_counted_from_token_to_token, .init = start) {
    replace_by_larger(GT_PHASE_DECODE, 0);
    cr_expect_eq(summary.ledger.rounds.count, 0);
}
