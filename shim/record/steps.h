// Counts steps and passes from what a framework is seen to do. A pass is one round through a model.
// A step ends with an optimizer's update, or in a program that has no optimizer with each pass.
//
// All of these but the last are for use inside gt_enter.
#pragma once

#include "shim/record/shapes.h"
#include "shim/record/thread.h"

// A call of a module that no other module has called.
struct gt_model_call {
    uintptr_t module;
    uint64_t place; // a hash of the Python stack
    bool builds_graph;
    // Only one that begins a pass needs the rest.
    unsigned hints;     // of enum gt_pass_hint
    bool is_generating; // it is called from `generate`, or given a cache
    bool has_optimizer;
    bool is_given_graph;          // an argument is a result of the open pass
    const struct gt_shape *input; // or NULL
    uintptr_t input_data;
};

// A loss, a second model, or the same model from another line, belongs to the pass that is open.
bool gt_steps_would_begin_pass(const struct gt_model_call *call);
void gt_steps_join_pass(const struct gt_model_call *call);
// Asked before a pass begins. In training, a loop that feeds a model its own results is one pass.
bool gt_steps_continues_pass(const struct gt_model_call *call);
void gt_steps_begin_pass(struct gt_thread *thread, const struct gt_model_call *call);
// In a program without modules, a pass begins with its graph. Before any training, that graph must
// save a tensor: converting or sharding a parameter makes a graph too, but one that saves nothing.
void gt_steps_graph_grows(struct gt_thread *thread, bool saves);
// BACKWARD, OPTIMIZER, or NONE when one of those is over.
void gt_steps_enter(struct gt_thread *thread, enum gt_phase phase);
// An optimizer's step is called.
void gt_steps_update(struct gt_thread *thread);
// That call has returned, and nothing shows yet that another step follows.
void gt_steps_leave_update(struct gt_thread *thread);
// Gradients are taken inside a forward pass.
void gt_steps_note_training(void);
// Whether it is worth finding out if the program has an optimizer.
bool gt_steps_wonder_about_optimizer(void);

// A request has failed, so the pass's model is probably called again for a new one.
void gt_steps_abandon_pass(void);
void gt_steps_after_fork(void);

extern struct gt_position {
    uint64_t pass; // from 1
    enum gt_phase phase;
} gt_position;
