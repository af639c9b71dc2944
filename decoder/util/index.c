#include "decoder/util/index.h"

#include "decoder/util/arena.h"

#include <string.h>

void index_put(struct index *index, uint64_t key, uint64_t value) {
    struct gt_map *map = &index->map;
    if (map->count * 2 >= map->capacity) {
        struct gt_map bigger = {.capacity = map->capacity ? map->capacity * 2 : 8,
                                .count = map->count};
        bigger.slots = NEW_ARRAY(struct gt_map_slot, bigger.capacity);
        for (size_t i = 0; i < map->capacity; i++)
            if (map->slots[i].value)
                *gt_map_slot_for(&bigger, map->slots[i].key) = map->slots[i];
        *map = bigger;
    }
    gt_map_put(map, key, value);
}

uint64_t text_key(const char *text) {
    return text ? gt_hash_bytes(0, text, strlen(text)) : 0;
}
