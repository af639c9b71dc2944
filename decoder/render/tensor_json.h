// Shapes, steps and groups of tensors in JSON.
#pragma once

#include "decoder/attribute/tensors.h"
#include "decoder/render/json.h"

// Each leaves out what is not known.
void put_shape(json_t *object, struct shape shape);
void put_stage(json_t *object, struct gt_stage stage);
// `since` is the step in which something was made, and 0 before the first.
void put_age(json_t *object, uint64_t since, struct gt_stage now);
void put_tensors(json_t *object, struct attribution *attribution,
                 const struct gt_snapshot *snapshot, bool unfold);
