#include "decoder/render/tensor_json.h"

#include "decoder/names/stages.h"

void put_shape(json_t *object, struct shape shape) {
    json_t *dimensions = shape.has_dimensions ? put_array(object, "shape") : NULL;
    for (size_t i = 0; dimensions && i < shape.count; i++)
        json_array_append_new(dimensions, number_json(shape.dimensions[i]));
    put_text(object, "dtype", shape.type);
}

void put_stage(json_t *object, struct gt_stage stage) {
    if (stage.step)
        put_number(object, "step", stage.step);
    if (stage.pass_in_step)
        put_number(object, "micro_batch", stage.pass_in_step);
    put_text(object, "phase", stage.phase < GT_PHASE_COUNT ? phase_names[stage.phase] : NULL);
}

void put_age(json_t *object, uint64_t since, struct gt_stage now) {
    if (!now.step)
        return;
    put_number(object, "since_step", since);
    put_number(object, "age_steps", minus(now.step, since));
}

void put_tensors(json_t *object, struct attribution *attribution,
                 const struct gt_snapshot *snapshot, bool unfold) {
    tensor_groups groups = tensor_groups_of(attribution, snapshot, unfold);
    json_t *array = groups.count ? put_array(object, "tensors") : NULL;
    EACH(group, groups) {
        json_t *entry = json_object();
        put_shape(entry, group->shape);
        put_number(entry, "count", group->count);
        put_number(entry, "bytes", group->bytes);
        put_text(entry, "role", role_names[group->role]);
        put_text(entry, "layer", group->layer);
        put_text(entry, "operator", group->made_by);
        put_text(entry, "saved_by", group->saved_by);
        put_age(entry, group->oldest_step, snapshot->level.stage);
        json_array_append_new(array, entry);
    }
}
