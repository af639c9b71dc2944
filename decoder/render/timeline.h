// Memory over time, drawn in the terminal.
#pragma once

#include "decoder/render/page.h"

void print_timeline(FILE *out, const struct diagnosis *diagnosis,
                    const struct view_options *options);
void print_timeline_json(FILE *out, const struct diagnosis *diagnosis,
                         const struct view_options *options);
