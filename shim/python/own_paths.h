// The layers of Keras and the modules of Flax know their own paths.
#pragma once

#include "shim/python/objects.h"

// False for any other module. The path has dots, and is empty for Flax's outermost module. Callers
// hold the notes lock.
bool gt_own_path_of(uintptr_t module, char *path, size_t size);
