// The HTML viewer with its data, whose form viewer/types.js describes.
#pragma once

#include "decoder/compare/comparison.h"

#include <stdio.h>

// A run's diagnosis in each language, of the same processes.
struct bilingual {
    const struct diagnosis *in[LANGUAGE_COUNT];
};

// `comparison` is NULL for one run, and then `runs` has one element.
void write_viewer(FILE *out, const struct bilingual *runs, const struct comparison *comparison);
