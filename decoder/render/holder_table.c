#include "decoder/render/holder_table.h"

#include "decoder/attribute/tensors.h"
#include "decoder/explain/phrases.h"
#include "decoder/names/stages.h"

enum {
    MIB = 1 << 20,
    ROLE_ROWS = 6,
    NAMED_PER_ROLE = 3,
    SHAPES_PER_ROLE = 2,
    SHARE_WORTH_A_SHAPE = 20,
    USERS_NAMED = 2,
    ROLE_WIDTH = 14,
    FIGURES_WIDTH = 19, // the size and the share with their spaces, and room for ", …"
};

const char *mebibytes(uint64_t bytes) {
    return bytes && bytes < MIB / 2 ? "<1" : text_count((bytes + MIB / 2) / MIB);
}

void holder_row(struct page *page, uint64_t bytes, uint64_t whole, const char *role,
                const char *detail) {
    double share = whole ? 100.0 * (double)bytes / (double)whole : 0;
    page_row(page, text("%8s %4s  %s %s", mebibytes(bytes),
                        share < 0.5 ? "<1%" : text("%.0f%%", GT_MIN(share, 999)),
                        text_pad(role, ROLE_WIDTH), detail));
}

static const char *layers_in_role(const struct page *page, holders layers, enum role role,
                                  const char *type) {
    holders own = {0};
    EACH(layer, layers)
        if (layer->role == role)
            PUSH(own, *layer);
    texts names = {0};
    size_t room = minus(page->options->width, LABEL_WIDTH + ROLE_WIDTH + FIGURES_WIDTH);
    const char *lead = type ? text("%s: ", type) : "";
    room = minus(room, strlen(lead));
    EACH(layer, own) {
        const char *entry =
            own.count > 1 ? text("%s %s", layer->name, mebibytes(layer->bytes)) : layer->name;
        size_t width = text_width(entry) + strlen(", ");
        if (names.count && (names.count == NAMED_PER_ROLE || width > room))
            return text("%s%s, …", lead, text_join(names, ", ", SIZE_MAX));
        room = minus(room, width);
        PUSH(names, entry);
    }
    return text("%s%s", lead, text_join(names, ", ", SIZE_MAX));
}

// These have a tensor for each parameter, so their type says more than their shapes.
static bool follows_parameters(enum role role) {
    return role == ROLE_WEIGHTS || role == ROLE_GRADIENTS || role == ROLE_OPTIMIZER;
}

static const char *group_text(const struct tensor_group *group) {
    const char *tensors = text("%s × %s", text_count(group->count), shape_text(group->shape));
    if (group->saved_by)
        return say("%s kept by %s", tensors, group->saved_by);
    return group->made_by ? say("%s from %s", tensors, group->made_by) : tensors;
}

static void print_shapes(struct page *page, tensor_groups groups, enum role role, uint64_t whole) {
    size_t printed = 0;
    EACH(group, groups)
        if (group->role == role && group->bytes >= whole / SHARE_WORTH_A_SHAPE &&
            printed++ < SHAPES_PER_ROLE)
            page_row(page, text("%8s %4s    %8s  %s", "", "", mebibytes(group->bytes),
                                group_text(group)));
}

static const char *with_age(const struct holder *holder, const struct gt_stage *now,
                            enum grouping grouping) {
    bool is_old = holder->oldest && holder->oldest->step && holder->oldest->step < now->step;
    return is_old && grouping != BY_STEP
               ? say("%s, since step %s", holder->name, text_count(holder->oldest->step))
               : holder->name;
}

static void print_groups(struct page *page, struct attribution *attribution,
                         const struct gt_snapshot *snapshot, uint64_t whole, bool with_idle) {
    const struct view_options *options = page->options;
    enum grouping detail = options->grouping == BY_ROLE ? BY_LAYER : options->grouping;
    holders parts = holdings_for(attribution, snapshot, detail);
    if (!with_idle)
        parts = holders_in_use(parts);
    tensor_groups shapes = tensor_groups_in_brief(tensor_groups_of(attribution, snapshot, false));
    holders layers = holders_group(attribution, parts, detail, options->unfold);
    holders roles = holders_group(attribution, parts, BY_ROLE, false);
    // Where no rule names a role, the layers themselves are the answer.
    bool by_role = options->grouping == BY_ROLE ||
                   (!options->is_detailed && roles.count && roles.items[0].role != ROLE_OTHER);
    holders rows = by_role ? roles : layers;
    size_t limit = options->is_detailed ? options->top : ROLE_ROWS;
    if (!with_idle && by_role)
        limit = ROLE_COUNT;
    uint64_t rest = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const struct holder *row = &rows.items[i];
        if (i >= limit && rows.count > limit + 1) {
            rest += row->bytes;
            continue;
        }
        const char *type = follows_parameters(row->role) ? type_of_role(shapes, row->role) : NULL;
        holder_row(page, row->bytes, whole, role_names[row->role],
                   by_role ? layers_in_role(page, layers, row->role, type)
                           : with_age(row, &snapshot->level.stage, detail));
        if (by_role && !follows_parameters(row->role))
            print_shapes(page, shapes, row->role, whole);
    }
    if (rest)
        holder_row(page, rest, whole, "", say("%zu more (--top)", rows.count - limit));
}

void print_holders_in_use(struct page *page, const struct subject *subject,
                          const struct gt_snapshot *snapshot, uint64_t whole) {
    print_groups(page, subject->attribution, snapshot, whole, false);
}

void print_holders(struct page *page, const struct subject *subject,
                   const struct gt_snapshot *snapshot, const struct device_account *account) {
    const struct gt_level *level = &snapshot->level;
    uint64_t capacity = level->total_bytes
                            ? level->total_bytes
                            : device_of(subject->trace, (unsigned)snapshot->device).total_bytes;
    const char *heading =
        capacity ? say("%8s of %s", "MiB", mebibytes(capacity)) : text("%8s", "MiB");
    if (level->tensor_bytes)
        heading = say("%s; tensors take %s of the %s obtained", heading,
                      mebibytes(level->tensor_bytes), mebibytes(level->device_bytes));
    page_row(page, heading);
    if (!account && level->stage.step)
        page_row(page, text("%8s %s", "", say("in %s", stage_text(level->stage))));
    uint64_t whole = capacity ? capacity : level->device_bytes;
    print_groups(page, subject->attribution, snapshot, whole, true);
    if (account && account->others)
        holder_row(page, account->others, whole, tr("others"),
                   either(other_users_text(account, USERS_NAMED), tr("other processes")));
    if (account && account->untraced)
        holder_row(page, account->untraced, whole, tr("not traced"),
                   account->others_are_measured
                       ? tr("context and driver")
                       : tr("context, driver, or a process that was not seen"));
}
