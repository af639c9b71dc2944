#include "decoder/replay/ledger_copy.h"

#include <string.h>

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

struct ledger_copy *ledger_copy_of_kept(const struct gt_kept_event *kept) {
    if (!kept->growth_count)
        return NULL;
    struct ledger_copy *copy = calloc(1, sizeof *copy);
    require_memory(copy && (copy->growths = calloc(kept->growth_count, sizeof *copy->growths)));
    memcpy(copy->growths, kept->growths, kept->growth_count * sizeof *copy->growths);
    copy->growth_count = kept->growth_count;
    copy->rounds = kept->rounds;
    return copy;
}

void ledger_copy_destroy(struct ledger_copy *copy) {
    if (!copy)
        return;
    pass_logs_release(&copy->logs);
    free(copy->tensors.items);
    free(copy->growths);
    free(copy);
}
