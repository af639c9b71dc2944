// What is known of each live tensor, and of those that were live at a device's peaks.
#pragma once

#include "ledger/accounts.h"

enum { GT_PEAK_WATCHES = GT_WATCH_INTERVAL };

// Bytes in tensors during one pass.
struct gt_pass_figures {
    uint64_t input_elements;
    uint64_t at_start, before_backward, most, at_end;
};

struct gt_device_tensors {
    uint64_t device;
    struct gt_pass_figures pass;
    struct gt_pass_figures fullest_pass; // of the earlier ones, by what it took and gave back
    uint64_t most_in_earlier_passes;
    struct {
        uint64_t epoch, number;
    } peaks[GT_PEAK_WATCHES];
    struct gt_tensor_list {
        struct gt_tensor *items;
        size_t count;
    } freed_since[GT_PEAK_WATCHES];
};

struct gt_tensors {
    struct gt_tensor_list live; // with unused entries, each of whose `account` links to the next
    uint64_t first_unused;      // plus 1
    uint64_t peaks;
    uint64_t input_elements;
    struct gt_device_tensors *devices[GT_DEVICE_SLOTS];
};

bool gt_tensor_list_add(struct gt_tensor_list *list, struct gt_tensor tensor);
struct gt_device_tensors *gt_tensors_device(struct gt_tensors *tensors, uint8_t device);

// Each comes before the accounts hear of the change. A link is a position in `live` plus 1, and 0
// for lack of memory.
uint64_t gt_tensors_add(struct gt_tensors *tensors, const struct gt_accounts *accounts,
                        struct gt_tensor tensor);
void gt_tensors_remove(struct gt_tensors *tensors, const struct gt_accounts *accounts,
                       uint64_t link);
// Once the accounts have the new stage.
void gt_tensors_enter_stage(struct gt_tensors *tensors, const struct gt_accounts *accounts,
                            uint64_t input_elements);

// NULL for a link that leads nowhere.
static inline struct gt_tensor *gt_tensor_at(const struct gt_tensors *tensors, uint64_t link) {
    return link - 1 < tensors->live.count && tensors->live.items[link - 1].bytes
               ? &tensors->live.items[link - 1]
               : NULL;
}

// Adds those that a device held at a peak, or holds at GT_NOW.
bool gt_tensors_list(const struct gt_tensors *tensors, const struct gt_accounts *accounts,
                     uint8_t device, int watch, struct gt_tensor_list *out);
void gt_tensors_deinit(struct gt_tensors *tensors);
