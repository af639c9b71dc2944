// Completes a device's history, which may begin and end anywhere, from the state at the end.
#pragma once

#include "decoder/read/torch_contents.h"

// Expandable segments are mapped and unmapped in any ranges. No range ends inside a piece.
struct torch_piece {
    uint64_t address; // it ends where the next begins
    enum { PIECE_UNTOUCHED, PIECE_MAPPED, PIECE_UNMAPPED } state;
};

struct torch_history {
    torch_entries before, recorded, after;
    LIST(struct torch_piece) pieces;
};

// Also marks the gradients. Returns false if it would take far more work than any real one.
bool torch_complete_history(struct torch_history *history, const struct torch_device *device);
// The position of the piece that begins at the address.
size_t torch_piece_at(const struct torch_history *history, uint64_t address);
