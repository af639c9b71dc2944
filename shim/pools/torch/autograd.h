// A backward pass runs on a thread of its own, with no Python frames. So each node of the graph is
// given the line and the module that made it, and speaks for those while it runs.
#pragma once

#include "shim/record/watch.h"

void gt_torch_new_node(struct gt_watched *call);
void gt_torch_new_accumulator(struct gt_watched *call);
void gt_torch_save(struct gt_watched *call);
void gt_torch_run_node(P engine, P task, P node, P inputs, P queue, void *real);
bool gt_torch_is_in_node(void);
void gt_torch_autograd_after_fork(void);
