#include "decoder/attribute/segments.h"

static void add_block(struct segment *segment, struct gt_block block) {
    const struct gt_block *last =
        segment->blocks.count ? &segment->blocks.items[segment->blocks.count - 1] : NULL;
    if (block.key - segment->address >= segment->bytes ||
        (last && block.key - last->key < last->bytes))
        return;
    block.bytes = GT_MIN(block.bytes, segment->bytes - (block.key - segment->address));
    segment->used += block.bytes;
    PUSH(segment->blocks, block);
}

segment_list segments_of(struct attribution *attribution, block_list blocks) {
    const struct gt_accounts *accounts = accounts_of(attribution->process);
    segment_list segments = {0};
    struct segment *last = NULL;
    EACH(block, blocks) {
        if (block->space == GT_SPACE_TENSOR || block->account >= accounts->count)
            continue;
        bool is_mapped = block->space == GT_SPACE_MAPPING;
        bool is_cache = account_is_segment(attribution, &accounts->items[block->account]);
        if (last && is_mapped && is_cache && last->is_mapped && last->is_cache &&
            last->address + last->bytes == block->key) {
            last->bytes += block->bytes;
            continue;
        }
        last = APPEND(segments);
        *last = (struct segment){
            .address = block->key,
            .bytes = block->bytes,
            .account = block->account,
            .is_mapped = is_mapped,
            .is_cache = is_cache,
        };
        if (!is_cache)
            add_block(last, *block);
    }
    size_t at = 0;
    EACH(block, blocks) {
        while (at + 1 < segments.count && segments.items[at + 1].address <= block->key)
            at++;
        if (block->space == GT_SPACE_TENSOR && block->account < accounts->count &&
            gt_account_has_tensors(&accounts->items[block->account].key) && at < segments.count &&
            segments.items[at].is_cache)
            add_block(&segments.items[at], *block);
    }
    return segments;
}

void segment_join_neighbours(struct attribution *attribution, struct segment *segment) {
    struct gt_block *last = NULL;
    EACH(block, segment->blocks) {
        if (last && last->key + last->bytes == block->key &&
            holder_of_account(attribution, last->account, 0).role ==
                holder_of_account(attribution, block->account, 0).role) {
            last->bytes += block->bytes;
        } else {
            last = last ? last + 1 : block;
            *last = *block;
        }
    }
    segment->blocks.count = last ? (size_t)(last - segment->blocks.items) + 1 : 0;
}
