// MNN's pool: the one allocator of a runtime that takes memory from the device.
//
// Each session has another, which draws on it. That one takes and frees its blocks while it plans,
// and all of them are used at every run, so what it has drawn counts as in use.
#pragma once

#include "shim/record/watch.h"

void gt_mnn_alloc(struct gt_watched *call);
void gt_mnn_free(struct gt_watched *call);
void gt_mnn_release(struct gt_watched *call);
