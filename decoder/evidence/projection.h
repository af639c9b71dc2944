// How far the asker was from done, if it is one of a row of numbered blocks.
#pragma once

#include "decoder/attribute/holders.h"
#include "decoder/evidence/evidence.h"

struct row_of_blocks project_row(const struct trace *trace, holders parts,
                                 const struct request *request, size_t fewest_finished);
