// A moment's tensors, in groups that are alike.
#pragma once

#include "decoder/attribute/holders.h"
#include "decoder/names/shapes.h"

struct tensor_group {
    enum role role;
    const char *layer;
    struct shape shape;
    uint64_t count, bytes;
    const char *made_by, *saved_by; // operators, or NULL
    bool is_saved;                  // for a backward pass
    uint64_t oldest_step;
};

typedef LIST(struct tensor_group) tensor_groups;

// Largest first. Tensors of which not even the type is known are left out.
tensor_groups tensor_groups_of(struct attribution *attribution, const struct gt_snapshot *snapshot,
                               bool unfold);
// Joins the many shapes that one operator makes in one layer from inputs of varying length.
tensor_groups tensor_groups_of_any_length(tensor_groups groups);
// The same, and whatever their layers.
tensor_groups tensor_groups_in_brief(tensor_groups groups);
// The type that has nearly all of the role's bytes, or NULL.
const char *type_of_role(tensor_groups groups, enum role role);
