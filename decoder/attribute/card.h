// The cards that a rehearsal simulates: a profile from cards.conf, or a size.
#pragma once

#include "decoder/util/text.h"

struct card {
    const char *name;
    unsigned count;
    uint64_t bytes, context_bytes, communicator_bytes;
    unsigned architecture, multiprocessors;
};

// Of "h100", "4xa100-80g" or "16G". Ends the command if it is none.
struct card card_named(const char *typed);
// "2 × NVIDIA L4"
const char *card_title(const struct card *card);
// What to type for a device: a profile's name, or else its size.
const char *card_like(const char *device_name, uint64_t bytes, bool is_ascend);
