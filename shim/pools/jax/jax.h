// JAX's pool. Its plug-in exports nothing of the allocator, but keeps its symbol table, which
// proves what is in each slot of the class's table of virtual functions. Without it, nothing is
// touched.
#pragma once

#include "shim/record/row_types.h"

P gt_jax_plugin_starts(void *real);
