// Projects the step in which a request for memory failed.
#pragma once

#include "decoder/attribute/attribution.h"
#include "decoder/project/projection.h"

// `free_bytes` and `untraced` are the device's. It has no loads where the step cannot be followed.
struct projection project_step(struct attribution *attribution, const struct failure *failure,
                               uint64_t free_bytes, uint64_t untraced);
