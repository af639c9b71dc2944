#include "decoder/replay/ledger_copy.h"

struct ledger_copy *ledger_copy_create(const struct gt_ledger *ledger, uint8_t device) {
    struct ledger_copy *copy = calloc(1, sizeof *copy);
    require_memory(copy && gt_tensors_list(&ledger->tensors, &ledger->accounts, device, GT_NOW,
                                           &copy->tensors));
    for (size_t i = 0; i < ledger->rounds.growth_count; i++) {
        if (!ledger->rounds.growths[i].rises || ledger->accounts.items[i].key.device != device)
            continue;
        require_memory(gt_array_grow(&copy->growths, copy->growth_count, sizeof *copy->growths));
        copy->growths[copy->growth_count++] = ledger->rounds.growths[i];
    }
    copy->rounds = ledger->rounds.count;
    const struct gt_device_tensors *own = ledger->tensors.devices[device];
    if (own) {
        copy->pass = own->pass;
        copy->fullest_pass = own->fullest_pass;
        copy->most_in_earlier_passes = own->most_in_earlier_passes;
    }
    return copy;
}

void ledger_copy_destroy(struct ledger_copy *copy) {
    if (!copy)
        return;
    free(copy->tensors.items);
    free(copy->growths);
    free(copy);
}
