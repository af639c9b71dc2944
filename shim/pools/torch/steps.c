#include "shim/pools/torch/steps.h"

#include "format/facts.h"
#include "shim/base/lookup.h"
#include "shim/file/notes.h"
#include "shim/pools/torch/autograd.h"
#include "shim/pools/torch/nodes.h"
#include "shim/pools/torch/tensor.h"
#include "shim/pools/torch/training.h"
#include "shim/python/model_calls.h"
#include "shim/python/module_parts.h"
#include "shim/python/variables.h"
#include "shim/record/call.h"
#include "shim/record/steps.h"

#include <inttypes.h>
#include <limits.h>

static bool (*grad_mode)(void);
static __thread struct {
    bool is_updating;
    bool is_in_backward;
    void *real_backward;
} own __attribute__((tls_model("initial-exec")));

void gt_torch_steps_after_dlclose(void) {
    GT_STORE(grad_mode, NULL);
}

// It only reads a thread-local flag.
static bool builds_graph(void) {
    bool (*is_enabled)(void) = GT_LOAD(grad_mode);
    if (GT_UNLIKELY(!is_enabled)) {
        is_enabled = (bool (*)(void))gt_lookup_anywhere("_ZN3c108GradMode10is_enabledEv");
        GT_STORE(grad_mode, is_enabled);
    }
    return is_enabled && is_enabled();
}

// Steps are those of threads that use a device, and not of what a backward pass calls.
static struct gt_thread *enter_outside_nodes(int *saved_errno) {
    return gt_self && !gt_torch_is_in_node() ? gt_enter(false, saved_errno) : NULL;
}

static void enter_phase(enum gt_phase phase, bool is_update) {
    int saved_errno;
    struct gt_thread *thread = enter_outside_nodes(&saved_errno);
    if (!thread)
        return;
    own.is_updating = phase == GT_PHASE_OPTIMIZER;
    if (is_update)
        gt_steps_update(thread);
    else
        gt_steps_enter(thread, phase);
    gt_leave(thread, saved_errno);
}

// A decoder's length is that of its labels.
static void note_length_of_labels(uintptr_t labels) {
    if (GT_LOAD(gt_position.pass) >= GT_LABELLED_PASSES)
        return;
    struct gt_shape shape = gt_torch_describe(gt_impl_of_tensor(labels)).shape;
    if (shape.type && shape.count == 2)
        gt_fact(GT_FACT_LABEL_LENGTH, "%" PRIu64, (uint64_t)shape.dimensions[1]);
}

// A module with no weights and no input on the device, such as a transform of images, is no model.
static void begin_pass(struct gt_thread *thread, struct gt_model_call call, uintptr_t frame) {
    gt_notes_lock();
    struct gt_python_arguments arguments = gt_python_arguments_of_call(frame);
    struct gt_torch_tensor input = gt_torch_describe(gt_impl_of_tensor(arguments.first_tensor));
    bool is_model = arguments.first_tensor ? !input.is_on_host || gt_module_has_weights(call.module)
                                           : gt_module_has_weights(call.module) &&
                                                 !gt_module_makes_a_weight(call.module);
    call.has_optimizer = gt_steps_wonder_about_optimizer() && gt_python_has_optimizer(frame);
    if (call.builds_graph && gt_python_is_evaluating(call.module))
        call.hints |= GT_PASS_IS_EVALUATING;
    if (arguments.labels) {
        call.hints |= GT_PASS_HAS_LABELS;
        note_length_of_labels(arguments.labels);
    }
    call.input_data = gt_data_of_impl(gt_impl_of_tensor(arguments.first_tensor));
    gt_notes_unlock();
    for (size_t i = 0; call.builds_graph && i < arguments.tensor_count; i++) {
        struct gt_node node = gt_nodes_of_tensor(gt_impl_of_tensor(arguments.tensors[i]));
        call.is_given_graph |= node.address && node.pass == (uint32_t)GT_LOAD(gt_position.pass);
    }
    if (gt_steps_continues_pass(&call) || !is_model)
        return;
    call.is_generating = arguments.is_generating;
    call.input = input.shape.type ? &input.shape : NULL;
    own.is_updating = false;
    gt_steps_begin_pass(thread, &call);
}

// A module asks on its first line. TorchScript asks again further down, while it runs.
static bool is_on_first_line(const struct gt_python_frame *frame) {
    static int first_line = INT_MAX;
    int line = gt_python_line_of(frame);
    if (line < GT_LOAD(first_line))
        GT_STORE(first_line, line);
    return line == GT_LOAD(first_line);
}

static __attribute__((noinline)) void see_outermost_call(struct gt_thread *thread,
                                                         uintptr_t frame) {
    struct gt_python_stack *stack = &thread->stack.python;
    struct gt_module_stack modules;
    gt_python_capture(stack, &modules);
    if (!stack->count || !is_on_first_line(&stack->frames[0]))
        return;
    struct gt_model_call call = {.module = gt_python_local(frame, 0),
                                 .place = gt_python_place(stack),
                                 .builds_graph = builds_graph()};
    if (gt_steps_would_begin_pass(&call))
        begin_pass(thread, call, frame);
    else
        gt_steps_join_pass(&call);
    if (call.builds_graph)
        gt_torch_survey_training(frame, call.module);
}

void gt_torch_module_call(struct gt_watched *watched) {
    (void)watched;
    int saved_errno;
    struct gt_thread *thread = enter_outside_nodes(&saved_errno);
    if (!thread)
        return;
    uintptr_t frame = gt_python_outermost_call();
    if (GT_UNLIKELY(frame))
        see_outermost_call(thread, frame);
    gt_leave(thread, saved_errno);
}

// A std::vector, which holds no pointer to itself and so may be moved as bytes.
struct list {
    void *words[3];
};

static bool is_in_optimizer(void) {
    gt_notes_lock();
    bool is_inside = gt_python_is_in_optimizer();
    gt_notes_unlock();
    return is_inside;
}

static bool is_in_closure(void) {
    int saved_errno;
    struct gt_thread *thread = enter_outside_nodes(&saved_errno);
    if (!thread)
        return false;
    bool is_inside = is_in_optimizer();
    gt_leave(thread, saved_errno);
    return is_inside;
}

static void end_backward(void) {
    own.is_in_backward = false;
    enter_phase(is_in_closure() ? GT_PHASE_OPTIMIZER : GT_PHASE_NONE, false);
}

GT_UNWIND_ROUTINE(gt_torch_backward_unwound, end_backward)

// Before PyTorch 2.16 there is no last parameter; passing one more word does no harm.
static struct list run_backward(P engine, P roots, P inputs, bool keeps_graph, bool creates_graph,
                                bool accumulates, P outputs, Z last) {
    GT_ON_UNWIND(gt_torch_backward_unwound);
    struct list (*real)(P, P, P, bool, bool, bool, P, Z) = own.real_backward;
    own.is_in_backward = true;
    enter_phase(GT_PHASE_BACKWARD, false);
    struct list gradients =
        real(engine, roots, inputs, keeps_graph, creates_graph, accumulates, outputs, last);
    end_backward();
    return gradients;
}

// (this, roots, inputs, keep graph, create graph, ...). One that creates a graph, as for a
// gradient penalty, is part of a forward pass.
void gt_torch_backward(struct gt_watched *call) {
    bool creates_graph = (uint8_t)gt_watched_word(call, GT_RESULT_WORDS + 4);
    if (creates_graph)
        gt_steps_note_training();
    if (!gt_self || own.is_in_backward || gt_torch_is_in_node() || creates_graph)
        return;
    own.real_backward = call->real;
    call->real = (void *)run_backward;
}

// (name, arguments). In both of its ABIs a std::string begins with the pointer to its text.
void gt_torch_range(struct gt_watched *call) {
    static const char of_step[] = "Optimizer.step#";
    const char *name = *(const char *const *)gt_watched_word(call, GT_RESULT_WORDS);
    if (strncmp(name, of_step, strlen(of_step)) == 0)
        enter_phase(GT_PHASE_OPTIMIZER, true);
}

// An optimizer works with gradients turned off.
void gt_torch_before_request(void) {
    if (GT_UNLIKELY(own.is_updating) && builds_graph())
        enter_phase(GT_PHASE_NONE, false);
}

// So may what follows it, and another library's requests are not seen above. A failure can afford
// a look at the stack. Only a request begins the next step: other calls fail at every exit.
void gt_torch_before_failure(struct gt_thread *thread, bool asked_for_memory) {
    if (!own.is_updating || !gt_python || is_in_optimizer())
        return;
    if (!asked_for_memory) {
        gt_steps_leave_update(thread);
        return;
    }
    own.is_updating = false;
    gt_steps_enter(thread, GT_PHASE_NONE);
}
