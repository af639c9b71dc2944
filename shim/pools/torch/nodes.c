#include "shim/pools/torch/nodes.h"

#include <sys/mman.h>

// Nodes are hundreds of bytes long, so neighbours on the heap go to neighbouring sets.
enum {
    WAYS = 4,
    SETS = 1 << 15,
    BYTES_A_SET = 512,
    TABLE_BYTES = SETS * WAYS * sizeof(struct gt_node)
};

static struct gt_node *table;

void gt_nodes_after_fork(void) {
    table = NULL;
}

static struct gt_node *set_of(struct gt_node *nodes, uintptr_t address) {
    uint64_t stretch = gt_mix(0, address / BYTES_A_SET / SETS);
    return nodes + (address / BYTES_A_SET + stretch) % SETS * WAYS;
}

static __attribute__((noinline)) struct gt_node *create_table(void) {
    struct gt_node *made = gt_pages(TABLE_BYTES);
    struct gt_node *others = NULL;
    if (!made || __atomic_compare_exchange_n(&table, &others, made, false, __ATOMIC_ACQ_REL,
                                             __ATOMIC_ACQUIRE))
        return made;
    munmap(made, TABLE_BYTES);
    return others;
}

// An accumulator may live as long as its model, so running counts as being made anew.
static uint64_t worth_of(const struct gt_node *node) {
    return node->address ? node->pass + 1ULL : 0;
}

void gt_nodes_add(struct gt_node node) {
    struct gt_node *nodes = GT_LOAD(table);
    if (GT_UNLIKELY(!nodes) && !(nodes = create_table()))
        return;
    struct gt_node *set = set_of(nodes, node.address);
    struct gt_node *chosen = set;
    for (struct gt_node *way = set; way < set + WAYS; way++) {
        if (way->address == node.address) {
            chosen = way;
            break;
        }
        if (worth_of(way) < worth_of(chosen))
            chosen = way;
    }
    *chosen = node;
}

struct gt_node gt_nodes_find(uintptr_t address) {
    struct gt_node *nodes = GT_LOAD(table);
    const struct gt_node *set = nodes ? set_of(nodes, address) : NULL;
    for (size_t way = 0; set && way < WAYS; way++)
        if (set[way].address == address)
            return set[way];
    return (struct gt_node){0};
}
