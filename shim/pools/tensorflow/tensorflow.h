// TensorFlow's pool, with the name of the operation that asks.
#pragma once

#include "shim/record/row_types.h"

P gt_tensorflow_take(P self, Z alignment, Z bytes, P attributes, void *real);
void gt_tensorflow_give(P self, P address, void *real);
