// A peak's tensors are not copied when it happens. Peaks are numbered, and each tensor knows how
// many came before it. So those of a peak are the older ones that still live, and the older ones
// that were put aside as they were freed.
#include "ledger/tensors.h"

#include <stdlib.h>

bool gt_tensor_list_add(struct gt_tensor_list *list, struct gt_tensor tensor) {
    if (!gt_array_grow(&list->items, list->count, sizeof tensor))
        return false;
    list->items[list->count++] = tensor;
    return true;
}

struct gt_device_tensors *gt_tensors_device(struct gt_tensors *tensors, uint8_t device) {
    if (GT_UNLIKELY(!tensors->devices[device]) &&
        (tensors->devices[device] = calloc(1, sizeof(struct gt_device_tensors)))) {
        tensors->devices[device]->device = device;
        tensors->devices[device]->pass.input_elements = tensors->input_elements;
    }
    return tensors->devices[device];
}

// Notices the peaks that there have been since the last change.
static struct gt_device_tensors *catch_up(struct gt_tensors *tensors,
                                          const struct gt_accounts *accounts, uint64_t account) {
    uint8_t device = (uint8_t)accounts->items[account].key.device;
    struct gt_device_tensors *own = gt_tensors_device(tensors, device);
    for (int watch = 0; own && watch < GT_PEAK_WATCHES; watch++) {
        if (own->peaks[watch].epoch != accounts->devices[device]->epochs[watch]) {
            own->peaks[watch].epoch = accounts->devices[device]->epochs[watch];
            own->peaks[watch].number = ++tensors->peaks;
            own->freed_since[watch].count = 0;
        }
    }
    return own;
}

uint64_t gt_tensors_add(struct gt_tensors *tensors, const struct gt_accounts *accounts,
                        struct gt_tensor tensor) {
    struct gt_device_tensors *own =
        tensor.bytes ? catch_up(tensors, accounts, tensor.account) : NULL;
    if (!own)
        return 0;
    own->pass.most =
        GT_MAX(own->pass.most, accounts->devices[own->device]->now.tensor_bytes + tensor.bytes);
    tensor.peaks_before = tensors->peaks;
    uint64_t link = tensors->first_unused;
    if (!link)
        return gt_tensor_list_add(&tensors->live, tensor) ? tensors->live.count : 0;
    tensors->first_unused = tensors->live.items[link - 1].account;
    tensors->live.items[link - 1] = tensor;
    return link;
}

void gt_tensors_remove(struct gt_tensors *tensors, const struct gt_accounts *accounts,
                       uint64_t link) {
    struct gt_tensor *tensor = gt_tensor_at(tensors, link);
    if (!tensor)
        return;
    struct gt_device_tensors *own = catch_up(tensors, accounts, tensor->account);
    for (int watch = 0; own && watch < GT_PEAK_WATCHES; watch++)
        if (tensor->peaks_before < own->peaks[watch].number)
            gt_tensor_list_add(&own->freed_since[watch], *tensor);
    *tensor = (struct gt_tensor){.account = tensors->first_unused};
    tensors->first_unused = link;
}

static uint64_t given_back(const struct gt_pass_figures *pass) {
    return pass->most - GT_MIN(pass->most, GT_MAX(pass->at_start, pass->at_end));
}

void gt_tensors_enter_stage(struct gt_tensors *tensors, const struct gt_accounts *accounts,
                            uint64_t input_elements) {
    bool begins_pass = gt_phase_begins_pass(accounts->stage.phase);
    if (begins_pass)
        tensors->input_elements = input_elements;
    for (size_t device = 0; device < GT_DEVICE_SLOTS; device++) {
        struct gt_device_tensors *own = tensors->devices[device];
        if (!own || !accounts->devices[device])
            continue;
        uint64_t bytes = accounts->devices[device]->now.tensor_bytes;
        if (accounts->stage.phase == GT_PHASE_BACKWARD && !own->pass.before_backward)
            own->pass.before_backward = bytes;
        if (!begins_pass)
            continue;
        own->pass.at_end = bytes;
        if (accounts->stage.pass > 1) { // what came before the first was the loading
            own->most_in_earlier_passes = GT_MAX(own->most_in_earlier_passes, own->pass.most);
            if (given_back(&own->pass) >= given_back(&own->fullest_pass))
                own->fullest_pass = own->pass;
        }
        own->pass = (struct gt_pass_figures){
            .input_elements = input_elements, .at_start = bytes, .most = bytes};
    }
}

static bool is_held_by(const struct gt_tensor *tensor, const struct gt_accounts *accounts,
                       uint8_t device) {
    const struct gt_account_key *key = tensor->bytes ? &accounts->items[tensor->account].key : NULL;
    return key && key->device == device && gt_account_has_tensors(key);
}

bool gt_tensors_list(const struct gt_tensors *tensors, const struct gt_accounts *accounts,
                     uint8_t device, int watch, struct gt_tensor_list *out) {
    const struct gt_device_tensors *own = tensors->devices[device];
    if (!own || !accounts->devices[device] || watch >= GT_PEAK_WATCHES)
        return true;
    bool has_changed =
        watch != GT_NOW && own->peaks[watch].epoch == accounts->devices[device]->epochs[watch];
    for (size_t i = 0; i < tensors->live.count; i++) {
        const struct gt_tensor *tensor = &tensors->live.items[i];
        if (is_held_by(tensor, accounts, device) &&
            (!has_changed || tensor->peaks_before < own->peaks[watch].number) &&
            !gt_tensor_list_add(out, *tensor))
            return false;
    }
    for (size_t i = 0; has_changed && i < own->freed_since[watch].count; i++) {
        const struct gt_tensor *tensor = &own->freed_since[watch].items[i];
        if (is_held_by(tensor, accounts, device) && !gt_tensor_list_add(out, *tensor))
            return false;
    }
    return true;
}

void gt_tensors_deinit(struct gt_tensors *tensors) {
    free(tensors->live.items);
    for (size_t device = 0; device < GT_DEVICE_SLOTS; device++) {
        for (int watch = 0; tensors->devices[device] && watch < GT_PEAK_WATCHES; watch++)
            free(tensors->devices[device]->freed_since[watch].items);
        free(tensors->devices[device]);
    }
    *tensors = (struct gt_tensors){0};
}
