// ONNX Runtime's arena. The library is stripped, so only the builds in builds.c are entered.
#pragma once

#include "shim/record/row_types.h"

// `host` is an object in the library that has the arena.
void gt_onnxruntime_provider_starts(P host, void *real);
