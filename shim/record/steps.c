#include "shim/record/steps.h"

#include <string.h>

enum { CALLS_REMEMBERED = 64, PASSES_OF_WONDERING = 4 };

struct gt_position gt_position;

// A thread that finds this taken goes on without it. Passes on several threads at once have no
// order anyway.
static bool is_taken;

static struct {
    uint64_t step;
    uint64_t recorded_step; // one more, once the next step's input is being prepared
    bool has_optimizer, has_modules;
    bool has_trained; // there has been a backward pass or an update
    bool has_pass;    // in this step
    uint64_t wonderings;
    bool is_updated; // the step is over, and the next has not begun
    bool is_open;    // calls can still join the pass
    uintptr_t first_module;
    uint64_t calls[CALLS_REMEMBERED];
    unsigned call_count;
    uint64_t batch, length; // of the pass's input, if it builds no graph and has two dimensions
} steps;

void gt_steps_after_fork(void) {
    memset(&steps, 0, sizeof steps);
    gt_position = (struct gt_position){0};
    is_taken = false;
}

static bool take(void) {
    return !__atomic_exchange_n(&is_taken, true, __ATOMIC_ACQUIRE);
}

static void give_back(void) {
    GT_STORE(is_taken, false);
}

static uint64_t key_of(const struct gt_model_call *call) {
    return gt_hash_pair(call->module, call->place);
}

bool gt_steps_would_begin_pass(const struct gt_model_call *call) {
    if (!take())
        return false;
    bool begins = !steps.is_open || (!call->builds_graph && call->module == steps.first_module);
    for (unsigned i = 0; !begins && i < steps.call_count; i++)
        begins = steps.calls[i] == key_of(call);
    give_back();
    return begins;
}

void gt_steps_join_pass(const struct gt_model_call *call) {
    if (!take())
        return;
    steps.has_modules = true;
    if (steps.call_count < CALLS_REMEMBERED)
        steps.calls[steps.call_count++] = key_of(call);
    give_back();
}

// Each token after the prompt is passed alone, or else with all that came before it.
static enum gt_phase phase_of(const struct gt_model_call *call, uint64_t batch, uint64_t length) {
    if (call->builds_graph)
        return GT_PHASE_FORWARD;
    bool follows_prompt = steps.length > 1 && batch == steps.batch;
    bool is_one_token = length == 1 && (follows_prompt || call->is_generating ||
                                        gt_position.phase == GT_PHASE_DECODE);
    if (is_one_token || (call->is_generating && follows_prompt && length == steps.length + 1))
        return GT_PHASE_DECODE;
    return call->is_generating ? GT_PHASE_PREFILL : GT_PHASE_FORWARD;
}

static void emit(struct gt_thread *thread, struct gt_event event, uint64_t step,
                 enum gt_phase phase) {
    GT_STORE(gt_position.phase, phase);
    steps.recorded_step = step;
    event.op = GT_OP_STEP;
    event.device = GT_DEVICE_UNKNOWN;
    event.bytes = step;
    event.address = gt_position.pass;
    event.extra |= phase;
    gt_emit(thread, &event);
}

void gt_steps_begin_pass(struct gt_thread *thread, const struct gt_model_call *call) {
    uint32_t input = gt_shape_note(call->input);
    if (!take())
        return;
    bool is_of_tokens = !call->builds_graph && call->input && call->input->count == 2;
    uint64_t batch = is_of_tokens ? call->input->dimensions[0] : 0;
    uint64_t length = is_of_tokens ? call->input->dimensions[1] : 0;
    enum gt_phase phase = phase_of(call, batch, length);
    steps.batch = batch;
    steps.length = length;
    steps.has_modules |= call->module != 0;
    steps.step += !steps.step || steps.is_updated || !steps.has_optimizer;
    steps.has_pass = true;
    steps.is_updated = false;
    steps.is_open = true;
    steps.first_module = call->module;
    steps.calls[0] = key_of(call);
    steps.call_count = 1;
    GT_STORE(gt_position.pass, gt_position.pass + 1);
    emit(thread,
         (struct gt_event){.object = input,
                           .stream = gt_shape_elements(call->input),
                           .extra = call->hints,
                           .flags = call->builds_graph ? 0 : GT_EVENT_NO_GRADIENTS},
         steps.step, phase);
    give_back();
    if (input)
        GT_EMIT(thread, .op = GT_OP_INPUT, .address = call->input_data, .object = input,
                .device = GT_DEVICE_UNKNOWN);
}

void gt_steps_graph_grows(struct gt_thread *thread, bool saves) {
    if (GT_UNLIKELY(!GT_LOAD(steps.has_modules) && !GT_LOAD(steps.is_open)) &&
        (saves || GT_LOAD(steps.has_trained)))
        gt_steps_begin_pass(thread, &(struct gt_model_call){.builds_graph = true});
}

void gt_steps_enter(struct gt_thread *thread, enum gt_phase phase) {
    if (!take())
        return;
    steps.step = GT_MAX(steps.step, 1U);
    steps.is_open = false;
    steps.has_trained = true;
    uint64_t step = steps.step + (steps.is_updated && phase == GT_PHASE_NONE);
    if (phase != gt_position.phase || step != steps.recorded_step)
        emit(thread, (struct gt_event){0}, step, phase);
    give_back();
}

// One that is given a closure comes before its step's first pass, and so ends the step before.
void gt_steps_update(struct gt_thread *thread) {
    if (!take())
        return;
    steps.has_optimizer = true;
    steps.is_updated |= steps.has_pass;
    steps.has_pass = false;
    give_back();
    gt_steps_enter(thread, GT_PHASE_OPTIMIZER);
}

void gt_steps_leave_update(struct gt_thread *thread) {
    if (!take())
        return;
    if (gt_position.phase == GT_PHASE_OPTIMIZER)
        emit(thread, (struct gt_event){0}, steps.step, GT_PHASE_NONE);
    give_back();
}

void gt_steps_note_training(void) {
    GT_STORE(steps.has_trained, true);
}

// It is asked in the first passes, and in the first that follow a backward pass.
bool gt_steps_wonder_about_optimizer(void) {
    uint64_t pass = GT_LOAD(gt_position.pass);
    if (GT_LOAD(steps.has_optimizer) || !pass)
        return false;
    return pass < PASSES_OF_WONDERING ||
           (GT_LOAD(steps.has_trained) &&
            __atomic_fetch_add(&steps.wonderings, 1, __ATOMIC_RELAXED) < PASSES_OF_WONDERING);
}

bool gt_steps_continues_pass(const struct gt_model_call *call) {
    if (call->has_optimizer)
        GT_STORE(steps.has_optimizer, true);
    return call->is_given_graph && call->builds_graph && GT_LOAD(steps.is_open) &&
           (GT_LOAD(steps.has_optimizer) || GT_LOAD(steps.has_trained));
}

void gt_steps_abandon_pass(void) {
    GT_STORE(steps.is_open, false);
}
