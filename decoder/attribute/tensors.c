#include "decoder/attribute/tensors.h"

#include "decoder/attribute/operators.h"
#include "decoder/names/numbering.h"

static int largest_first(const void *left, const void *right) {
    const struct tensor_group *a = left;
    const struct tensor_group *b = right;
    if (a->bytes != b->bytes)
        return COMPARE(b->bytes, a->bytes);
    int by_layer = strcmp(a->layer, b->layer);
    return by_layer ? by_layer : strcmp(shape_text(a->shape), shape_text(b->shape));
}

struct grouper {
    tensor_groups groups;
    struct index positions;
};

static void join(struct grouper *grouper, struct tensor_group part, const char *layer) {
    uint64_t key =
        gt_hash_pair(text_key(part.shape.type) + part.shape.has_dimensions, text_key(layer));
    key = gt_hash_bytes(key, part.shape.dimensions, part.shape.count * sizeof(uint64_t));
    key = gt_hash_pair(key, text_key(either(part.saved_by, "")) + part.is_saved);
    key = gt_hash_pair(key, part.role);
    uint64_t position = index_get(&grouper->positions, key);
    if (!position) {
        PUSH(grouper->groups, part);
        index_put(&grouper->positions, key, grouper->groups.count);
        return;
    }
    struct tensor_group *group = &grouper->groups.items[position - 1];
    group->count += part.count;
    group->bytes += part.bytes;
    group->oldest_step = GT_MIN(group->oldest_step, part.oldest_step);
    if (!text_is(group->made_by, part.made_by))
        group->made_by = NULL;
}

tensor_groups tensor_groups_of(struct attribution *attribution, const struct gt_snapshot *snapshot,
                               bool unfold) {
    struct grouper grouper = {0};
    for (size_t i = 0; i < snapshot->tensor_count; i++) {
        const struct gt_tensor *tensor = &snapshot->tensors[i];
        struct shape shape = shape_of(attribution->process->trace, tensor->shape);
        if (!shape.type)
            continue;
        struct holder holder = holder_of_account(attribution, tensor->account, tensor->bytes);
        // One that has outlived a backward pass is most likely kept by something else.
        bool is_saved = tensor->saved_by && holder.role != ROLE_WEIGHTS &&
                        tensor->backward_passes == snapshot->level.stage.backward_passes;
        struct tensor_group part = {
            .role = holder.role,
            .layer = unfold ? holder.name : fold_layer(holder.name),
            .shape = shape,
            .count = 1,
            .bytes = tensor->bytes,
            .made_by = operator_of_site(attribution, holder.origin.site),
            .saved_by = is_saved ? operator_that_saved(attribution, tensor) : NULL,
            .is_saved = is_saved,
            .oldest_step = tensor->step,
        };
        join(&grouper, part, part.layer);
    }
    SORT(grouper.groups, largest_first);
    return grouper.groups;
}

struct variety {
    size_t shapes;
    uint64_t *dimensions;
};

static uint64_t origin_key(const struct tensor_group *group) {
    uint64_t key = gt_hash_pair(text_key(group->layer), text_key(either(group->made_by, "")));
    return gt_hash_pair(gt_hash_pair(key, text_key(group->shape.type)), group->shape.count);
}

static void add_variety(struct index *varieties, const struct tensor_group *group) {
    struct variety *variety = index_pointer(varieties, origin_key(group));
    if (!variety) {
        variety = NEW(struct variety);
        variety->dimensions = NEW_ARRAY(uint64_t, group->shape.count + 1);
        index_put(varieties, origin_key(group), (uintptr_t)variety);
    }
    for (size_t i = 0; i < group->shape.count; i++)
        variety->dimensions[i] =
            !variety->shapes || variety->dimensions[i] == group->shape.dimensions[i]
                ? group->shape.dimensions[i]
                : any_size;
    variety->shapes++;
}

static tensor_groups join_varieties(tensor_groups groups, bool keeps_layers) {
    enum { MANY_SHAPES = 4 };
    struct index varieties = {0};
    EACH(group, groups)
        add_variety(&varieties, group);
    struct grouper grouper = {0};
    EACH(group, groups) {
        struct tensor_group part = *group;
        const struct variety *variety = index_pointer(&varieties, origin_key(group));
        if (variety->shapes >= MANY_SHAPES && group->role != ROLE_WEIGHTS &&
            group->role != ROLE_OPTIMIZER)
            part.shape.dimensions = variety->dimensions;
        join(&grouper, part, keeps_layers ? part.layer : "");
    }
    SORT(grouper.groups, largest_first);
    return grouper.groups;
}

tensor_groups tensor_groups_of_any_length(tensor_groups groups) {
    return join_varieties(groups, true);
}

tensor_groups tensor_groups_in_brief(tensor_groups groups) {
    return join_varieties(groups, false);
}

const char *type_of_role(tensor_groups groups, enum role role) {
    enum { OTHERS_SHARE = 10 };
    const char *type = NULL;
    uint64_t all = 0;
    uint64_t of_others = 0;
    EACH(group, groups) {
        if (group->role != role)
            continue;
        type = either(type, group->shape.type);
        all += group->bytes;
        of_others += text_is(type, group->shape.type) ? 0 : group->bytes;
    }
    return of_others <= all / OTHERS_SHARE ? type : NULL;
}
