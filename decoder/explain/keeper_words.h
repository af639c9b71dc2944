// What keeps memory alive, in words.
#pragma once

#include "decoder/explain/draft.h"

// Fills in `kept_by`, and the signs and the figure that advice on a keeper needs.
void write_keepers(struct draft *draft);
