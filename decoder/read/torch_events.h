// A snapshot's histories as the events of a trace.
#pragma once

#include "decoder/read/image.h"
#include "decoder/read/torch_history.h"
#include "vendors/vendors.h"

// The events' clock begins here, at the history's first action.
enum { TORCH_CLOCK_START = 1000000000 };

// Fills the image's ring, and notes the calls. There is a history for each of TORCH_DEVICE_LIMIT.
void torch_write_events(struct image *image, const struct torch_contents *contents,
                        struct torch_history *histories, struct torch_sites *sites,
                        enum gt_vendor_id vendor);
