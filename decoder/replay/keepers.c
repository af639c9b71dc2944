#include "decoder/replay/keepers.h"

enum { KEPT_LIMIT = 1 << 20 };

static void begin(struct keeper_search *search, struct gt_ledger *ledger, uint64_t time) {
    enum { COPIES_AN_ENTRY = 16 }; // copying is that much quicker than a look at each
    keeper_search_deinit(search);
    search->time = time;
    ledger->accounts.entries_scanned += ledger->tensors.live.count / COPIES_AN_ENTRY;
    for (size_t i = 0; i < ledger->tensors.live.count; i++)
        require_memory(gt_tensor_list_add(&search->tensors, ledger->tensors.live.items[i]));
}

void keeper_search_see(struct keeper_search *search, struct gt_ledger *ledger,
                       const struct gt_event *event) {
    if (!event->object || !search->time) // its first event may have left the ring
        begin(search, ledger, event->time);
    const struct gt_block *block = gt_ledger_tensor_at(ledger, event->address);
    if (!event->object || !block || search->kept_count == KEPT_LIMIT)
        return;
    require_memory(gt_array_grow(&search->kept, search->kept_count, sizeof *search->kept));
    search->kept[search->kept_count++] = (struct kept_tensor){
        .keeper = event->object,
        .link = block->link <= search->tensors.count ? block->link : 0,
        .oldest_pass = gt_event_oldest_pass(event),
        .newest_pass = gt_event_newest_pass(event),
        .graph_serial = gt_event_graph_serial(event),
    };
}

void keeper_search_deinit(struct keeper_search *search) {
    free(search->tensors.items);
    free(search->kept);
    *search = (struct keeper_search){0};
}
