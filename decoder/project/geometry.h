// Each layer's kind, widths and strides, from its class, its weight and the recorded settings.
#pragma once

#include "decoder/project/model.h"

// The layers must be in order, and indexed.
void add_geometry(struct model *model, const struct trace *trace);
