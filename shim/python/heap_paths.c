#include "shim/python/heap_paths.h"

#include "shim/base/lookup.h"
#include "shim/python/variables.h"

#include <stdio.h>
#include <string.h>

enum { NAME_SIZE = 64, LONGEST_NAME = 40, DEPTH_LIMIT = 24, SEARCHED_ITEMS = 1 << 20 };

static void append(char *out, size_t size, const char *before, const char *text,
                   const char *after) {
    size_t used = strlen(out);
    if (used + strlen(before) + strlen(text) + strlen(after) < size)
        snprintf(out + used, size - used, "%s%s%s", before, text, after);
}

static void append_gap(char *out, size_t size) {
    static const char gap[] = "…";
    size_t used = strlen(out);
    if (used < strlen(gap) || strcmp(out + used - strlen(gap), gap) != 0)
        append(out, size, ".", gap, "");
}

static bool is_text(uintptr_t object) {
    return gt_python_has_flag(object, GT_PY_FLAG_TEXT);
}

// A key may be the user's data, such as a prompt. Only one that could be a name is told.
static bool read_name(uintptr_t key, char *name) {
    static const char of_names[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    return is_text(key) && gt_python_text(key, name, NAME_SIZE) && *name &&
           strlen(name) < LONGEST_NAME && !name[strspn(name, of_names)];
}

static void append_attribute(char *out, size_t size, uintptr_t key) {
    char name[NAME_SIZE];
    if (!read_name(key, name))
        append_gap(out, size);
    else if (name[0] >= '0' && name[0] <= '9')
        append(out, size, "[", name, "]");
    else
        append(out, size, ".", name, "");
}

static void append_index(char *out, size_t size, long index) {
    char digits[24];
    snprintf(digits, sizeof digits, "%ld", index);
    append(out, size, "[", digits, "]");
}

static void append_key(char *out, size_t size, uintptr_t key) {
    long (*number_of)(uintptr_t, int *) =
        (long (*)(uintptr_t, int *))gt_lookup_global("PyLong_AsLongAndOverflow");
    char name[NAME_SIZE] = "";
    int overflow = 0;
    if (read_name(key, name))
        append(out, size, "['", name, "']");
    else if (key && number_of &&
             gt_word_at(key + GT_PY_TYPE) == (uintptr_t)gt_lookup_global("PyLong_Type"))
        append_index(out, size, number_of(key, &overflow));
    else
        append(out, size, "[", "…", "]");
}

static void append_position(char *out, size_t size, uintptr_t sequence, uintptr_t item) {
    uintptr_t items = gt_python_has_flag(sequence, GT_PY_FLAG_LIST)
                          ? gt_word_at(sequence + GT_PY_LIST_ITEMS)
                          : sequence + gt_python->tuple_items;
    size_t count = GT_MIN(gt_word_at(sequence + GT_PY_SIZE), (size_t)SEARCHED_ITEMS);
    for (size_t i = 0; i < count; i++) {
        if (gt_word_at(items + i * sizeof item) == item) {
            append_index(out, size, (long)i);
            return;
        }
    }
    append(out, size, "[", "…", "]");
}

bool gt_heap_holds_attributes(const struct gt_heap *heap, size_t node) {
    const struct gt_heap_node *own = &heap->nodes[node];
    if (own->parent == GT_NO_PARENT || !gt_python_has_flag(own->object, GT_PY_FLAG_DICT))
        return false;
    return own->is_part_of_model ||
           own->object == gt_python_instance_dict(heap->nodes[own->parent].object);
}

static void append_step(const struct gt_heap *heap, size_t node, char *out, size_t size) {
    uintptr_t object = heap->nodes[node].object;
    size_t parent_node = heap->nodes[node].parent;
    uintptr_t parent = heap->nodes[parent_node].object;
    if (gt_heap_holds_attributes(heap, node) ||
        gt_word_at(parent + GT_PY_TYPE) == gt_python_cell_type)
        return;
    uintptr_t attribute = gt_python_key_of_value(
        gt_python_attributes_of(parent, gt_python_instance_dict(parent)), object);
    if (gt_heap_holds_attributes(heap, parent_node))
        append_attribute(out, size, gt_python_key_of_value(gt_python_items_of(parent), object));
    else if (!attribute && gt_python_has_flag(parent, GT_PY_FLAG_DICT))
        append_key(out, size, gt_python_key_of_value(gt_python_items_of(parent), object));
    else if (!attribute && gt_python_has_flag(parent, GT_PY_FLAG_LIST | GT_PY_FLAG_TUPLE))
        append_position(out, size, parent, object);
    else
        append_attribute(out, size, attribute);
}

static void append_root(const struct gt_heap *heap, size_t node, char *out, size_t size) {
    const struct gt_heap_root *root = &heap->roots[heap->nodes[node].root];
    char name[NAME_SIZE];
    if (root->prefix && gt_python_text(root->prefix, name, sizeof name) &&
        strcmp(name, "__main__") != 0)
        append(out, size, "", name, ".");
    if (root->name && gt_python_text(root->name, name, sizeof name))
        append(out, size, "", name, "");
    if (root->is_garbage &&
        gt_python_type_name(gt_word_at(heap->nodes[node].object + GT_PY_TYPE), name, sizeof name))
        append(out, size, "", name, "");
}

// Of a long way, the middle is left out.
void gt_heap_expression(const struct gt_heap *heap, size_t node, char *out, size_t size) {
    size_t steps[DEPTH_LIMIT];
    size_t count = 0;
    bool is_cut = false;
    for (; heap->nodes[node].parent != GT_NO_PARENT; node = heap->nodes[node].parent) {
        is_cut = count == DEPTH_LIMIT;
        if (!is_cut)
            steps[count++] = node;
    }
    out[0] = 0;
    append_root(heap, node, out, size);
    if (is_cut)
        append_gap(out, size);
    while (count-- > 0)
        append_step(heap, steps[count], out, size);
}
