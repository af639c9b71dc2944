#include "decoder/names/parts.h"

const char *const part_names[PART_COUNT] = {
#define NAME(name, word) [PART_##name] = (word),
    STEP_PARTS(NAME)};
