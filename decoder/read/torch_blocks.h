// The sizes of the blocks of PyTorch's allocator (c10/core/AllocatorConfig.h).
#pragma once

enum { BLOCK_UNIT = 512, LARGEST_SMALL_BLOCK = 1 << 20 };
