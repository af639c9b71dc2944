// The facts about a machine that decide whether a driver can work on it. The shim records them,
// and `gputrace doctor` looks at them directly.
#pragma once

void gt_describe_surroundings(void (*give)(const char *key, const char *value));

// Where a process's device `index` stands in a list such as CUDA_VISIBLE_DEVICES. NULL if there is
// no list, or it is too short.
const char *gt_visible_device(const char *list, unsigned index);
