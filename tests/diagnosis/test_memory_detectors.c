#include "decoder/evidence/piles.h"
#include "tests/diagnosis/literal.h"

Test(out_of_memory, a_full_device) {
    struct evidence evidence = full_device();
    FIRES(OUT_OF_MEMORY, evidence);
    HAS_CONFIDENCE(HIGH, evidence);
    cr_expect_eq(judge(&evidence).best.shortfall, 768 * MIB);
}

Test(out_of_memory, adds_the_blocks_still_to_come) {
    struct evidence evidence = full_device();
    evidence.memory.row.still_to_come = 3 * GIB;
    cr_expect_eq(judge(&evidence).best.projected_shortfall, 3 * GIB + 768 * MIB);
}

Test(out_of_memory, is_doubtful_where_the_device_has_room_or_gave_no_figures) {
    struct evidence evidence = full_device();
    evidence.memory.device.free = 4 * GIB;
    HAS_CONFIDENCE(LOW, evidence);
    evidence.memory.device = (struct device_account){0};
    HAS_CONFIDENCE(MEDIUM, evidence);
    cr_expect_eq(judge(&evidence).best.shortfall, 0);
}

Test(out_of_memory, not_for_another_error_or_other_memory) {
    struct evidence evidence = full_device();
    evidence.error.kind = ERROR_OTHER;
    IS_SILENT(OUT_OF_MEMORY, evidence);
    evidence = full_device();
    evidence.memory.request.kind = GT_MEMORY_PINNED;
    IS_SILENT(OUT_OF_MEMORY, evidence);
    evidence.memory.request.kind = GT_MEMORY_ADDRESSES;
    IS_SILENT(OUT_OF_MEMORY, evidence);
}

static struct evidence scattered_pool(void) {
    struct evidence evidence = full_device();
    evidence.memory.roles[ROLE_CACHED].bytes = 3 * GIB;
    evidence.memory.pool.asked = true;
    evidence.memory.pool.knows_pieces = true;
    evidence.memory.pool.largest_piece = 300 * MIB;
    return evidence;
}

Test(fragmentation, enough_idle_in_small_pieces) {
    struct evidence evidence = scattered_pool();
    FIRES(FRAGMENTATION, evidence);
    HAS_CONFIDENCE(HIGH, evidence);
    evidence.memory.pool.knows_pieces = false;
    FIRES(FRAGMENTATION, evidence);
    HAS_CONFIDENCE(MEDIUM, evidence);
}

Test(fragmentation, not_where_a_piece_fits_or_too_little_is_idle) {
    struct evidence evidence = scattered_pool();
    evidence.memory.pool.largest_piece = GIB;
    IS_SILENT(FRAGMENTATION, evidence);
    evidence = scattered_pool();
    evidence.memory.roles[ROLE_CACHED].bytes = GIB - 1;
    IS_SILENT(FRAGMENTATION, evidence);
}

Test(fragmentation, not_for_the_scraps_of_a_full_pool) {
    struct evidence evidence = scattered_pool();
    evidence.memory.request.bytes = 400 * MIB;
    evidence.memory.roles[ROLE_CACHED].bytes = 500 * MIB;
    IS_SILENT(FRAGMENTATION, evidence);
}

Test(fragmentation, not_when_a_library_outside_the_pool_asks) {
    struct evidence evidence = scattered_pool();
    evidence.memory.pool.asked = false;
    IS_SILENT(FRAGMENTATION, evidence);
}

Test(fragmentation, only_if_the_rest_of_the_step_would_fit_too) {
    struct evidence evidence = scattered_pool();
    evidence.memory.rest_of_step = GIB;
    FIRES(FRAGMENTATION, evidence);
    evidence.memory.is_first_training_step = true;
    HAS_CONFIDENCE(MEDIUM, evidence);
    evidence.memory.rest_of_step = 3 * GIB;
    IS_SILENT(FRAGMENTATION, evidence);
}

Test(leak, a_small_one_that_took_the_room_of_a_step_which_had_fitted) {
    struct evidence evidence = full_device();
    evidence.leak = (struct leak_evidence){.bytes = GIB, .steps = 40};
    evidence.memory.most_in_earlier_passes = evidence.memory.wanted = 7 * GIB;
    FIRES(LEAK, evidence);
    evidence.memory.wanted = 8 * GIB;
    IS_SILENT(LEAK, evidence);
}

Test(pile, needs_two_rises_before_a_failure_and_three_without) {
    struct pile pile = {
        .bytes = GIB, .rises = 2, .rises_in_blocks = 2, .first_round = 2, .last_round = 3};
    cr_expect(keeps_growing(&pile, 3, true));
    cr_expect_not(keeps_growing(&pile, 3, false));
    cr_expect_not(keeps_growing(&pile, 4, true), "it has levelled off");
    pile.rises = pile.rises_in_blocks = 3;
    pile.last_round = 4;
    cr_expect(keeps_growing(&pile, 4, false));
    pile.given_back = GIB;
    cr_expect_not(keeps_growing(&pile, 4, true), "as much was freed before");
}

Test(leak, that_filled_the_device) {
    struct evidence evidence = full_device();
    evidence.leak = (struct leak_evidence){.bytes = 5 * GIB, .steps = 40};
    FIRES(LEAK, evidence);
}

Test(leak, not_a_small_one_beside_a_large_model) {
    struct evidence evidence = full_device();
    evidence.leak = (struct leak_evidence){.bytes = 100 * MIB, .steps = 40};
    IS_SILENT(LEAK, evidence);
}

Test(leak, not_where_the_request_could_never_fit) {
    struct evidence evidence = full_device();
    evidence.leak = (struct leak_evidence){.bytes = 5 * GIB, .steps = 40};
    evidence.memory.request.bytes = 9 * GIB;
    IS_SILENT(LEAK, evidence);
}

Test(leak, that_never_ran_out_leads_only_if_it_is_large) {
    struct evidence evidence = {
        .topic = TOPIC_GROWTH, .leak = {.bytes = GIB, .steps = 40}, .memory.peak = 2 * GIB};
    struct finding large = run_detector(VERDICT_LEAK, &evidence);
    cr_expect_eq(stake_of(&evidence, &large), STAKE_MINOR);
    evidence.leak.bytes = 10 * MIB;
    struct finding small = run_detector(VERDICT_LEAK, &evidence);
    cr_expect_eq(stake_of(&evidence, &small), STAKE_ASIDE);
    evidence.leak.bytes = 4096;
    IS_SILENT(LEAK, evidence);
}

static struct evidence beside_a_neighbour(uint64_t bytes) {
    struct evidence evidence = full_device();
    struct device_account *device = &evidence.memory.device;
    device->own -= bytes;
    device->others = bytes;
    PUSH(device->other_users, (struct other_user){.pid = 4242, .bytes = bytes, .rank = -1});
    return evidence;
}

Test(other_process, that_holds_most_of_the_device) {
    struct evidence evidence = beside_a_neighbour(6 * GIB);
    FIRES(OTHER_PROCESS, evidence);
    HAS_CONFIDENCE(HIGH, evidence);
    evidence.memory.device.other_users.count = 0;
    HAS_CONFIDENCE(MEDIUM, evidence);
}

Test(other_process, that_holds_under_half_is_a_rival) {
    struct evidence evidence = beside_a_neighbour(3 * GIB);
    FIRES(OUT_OF_MEMORY, evidence);
    HAS_CONFIDENCE(MEDIUM, evidence);
    cr_expect_eq(judge(&evidence).rival.kind, VERDICT_OTHER_PROCESS);
}

Test(other_process, not_a_small_one_nor_one_whose_memory_would_not_do) {
    struct evidence evidence = beside_a_neighbour(GIB);
    IS_SILENT(OTHER_PROCESS, evidence);
    evidence = beside_a_neighbour(4 * GIB);
    evidence.memory.request.bytes = 6 * GIB;
    IS_SILENT(OTHER_PROCESS, evidence);
}

Test(oversized_request, larger_than_the_device_or_negative) {
    struct evidence evidence = full_device();
    evidence.memory.request.bytes = 9 * GIB;
    FIRES(OVERSIZED_REQUEST, evidence);
    evidence.memory.request.bytes = (uint64_t)-4096;
    evidence.memory.request.kind = GT_MEMORY_PINNED;
    FIRES(OVERSIZED_REQUEST, evidence);
}

Test(oversized_request, not_a_cache_that_a_setting_can_shrink) {
    struct evidence evidence = full_device();
    evidence.memory.request.role = ROLE_KV_CACHE;
    evidence.memory.request.bytes = 20 * GIB;
    IS_SILENT(OVERSIZED_REQUEST, evidence);
    evidence.memory.request.bytes = 1024 * GIB;
    FIRES(OVERSIZED_REQUEST, evidence);
}

Test(oversized_request, not_host_memory_nor_addresses) {
    struct evidence evidence = full_device();
    evidence.memory.request.bytes = 9 * GIB;
    evidence.memory.request.kind = GT_MEMORY_PINNED;
    IS_SILENT(OVERSIZED_REQUEST, evidence);
    evidence.memory.request.kind = GT_MEMORY_ADDRESSES;
    IS_SILENT(OVERSIZED_REQUEST, evidence);
}

Test(host_memory, only_for_a_request_for_it) {
    struct evidence evidence = full_device();
    IS_SILENT(HOST_MEMORY, evidence);
    evidence.memory.request.kind = GT_MEMORY_PINNED;
    FIRES(HOST_MEMORY, evidence);
    evidence.error.kind = ERROR_OTHER;
    IS_SILENT(HOST_MEMORY, evidence);
}

Test(resource_exhausted, addresses) {
    struct evidence evidence = full_device();
    IS_SILENT(RESOURCE_EXHAUSTED, evidence);
    evidence.memory.request.kind = GT_MEMORY_ADDRESSES;
    FIRES(RESOURCE_EXHAUSTED, evidence);
}

Test(resource_exhausted, streams_unless_the_device_is_really_full) {
    struct evidence evidence = full_device();
    evidence.error.op = GT_OP_RESOURCE;
    evidence.memory.request = (struct request){.layer = "main"};
    IS_SILENT(RESOURCE_EXHAUSTED, evidence);
    evidence.memory.device.free = 6 * GIB;
    FIRES(RESOURCE_EXHAUSTED, evidence);
}

Test(resource_exhausted, registers_unless_a_tuner_went_on) {
    struct evidence evidence = failed_call(ERROR_RESOURCE, GT_OP_LAUNCH);
    FIRES(RESOURCE_EXHAUSTED, evidence);
    evidence.fate = FATE_OUTLIVED;
    IS_SILENT(RESOURCE_EXHAUSTED, evidence);
}

Test(memory_budget, by_its_exception) {
    struct evidence evidence = exit_with(1);
    evidence.ending.exception.text = "ValueError: no room for the cache";
    IS_SILENT(MEMORY_BUDGET, evidence);
    evidence.ending.exception.is_of_budget = true;
    evidence.ending.exception.is_fatal = true;
    FIRES(MEMORY_BUDGET, evidence);
    evidence.ending.exception.is_fatal = false;
    IS_SILENT(MEMORY_BUDGET, evidence);
}

Test(memory_budget, by_a_last_query_only_if_nothing_else_explains_the_exit) {
    struct evidence evidence = exit_with(1);
    evidence.ending.query_is_of_budget = true;
    FIRES(MEMORY_BUDGET, evidence);
    HAS_CONFIDENCE(MEDIUM, evidence);
    struct evidence with_cache = evidence;
    with_cache.memory.roles[ROLE_KV_CACHE].bytes = GIB;
    IS_SILENT(MEMORY_BUDGET, with_cache);
    evidence.ending.exception.text = "KeyError: 'port'";
    IS_SILENT(MEMORY_BUDGET, evidence);
}

Test(memory_exceptions, tell_a_full_pool_from_a_full_host) {
    struct evidence evidence = exit_with(1);
    evidence.memory = (struct memory_evidence){.peak = 6 * GIB, .capacity = 8 * GIB};
    evidence.ending.exception =
        (struct exception_evidence){.is_fatal = true, .concern = CONCERN_MEMORY};
    FIRES(OUT_OF_MEMORY, evidence);
    HAS_CONFIDENCE(MEDIUM, evidence);
    evidence.ending.exception.concern = CONCERN_HOST_MEMORY;
    FIRES(HOST_MEMORY, evidence);
    IS_SILENT(OUT_OF_MEMORY, evidence);
    evidence.ending.exception.is_fatal = false;
    IS_SILENT(HOST_MEMORY, evidence);
}
