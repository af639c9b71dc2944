// What a row of the hook table can say, whoever its vendor. Each word fills fields of struct
// gt_call.
#pragma once

#include "shim/record/kernels.h"
#include "shim/record/sampling.h"

#define NOTHING .blocks = false
#define KIND(name) .event.kind = GT_MEMORY_##name
#define ADDRESS(value) .event.address = (uint64_t)(value)
#define BYTES(value) .event.bytes = (value)
#define EXTRA(value) .event.extra = (uint64_t)(value)
#define STREAM(value) .event.stream = (uint64_t)(value)
#define OUT(pointer) .out = (pointer)
#define DETAIL(pointer) .detail = (pointer)
#define ON(device) .names_device = true, .ordinal = (device)
#define KERNEL(handle) .function = (handle)
#define NAMED(text) .name = (text)
#define BEFORE(function) .before = (function)
#define AFTER(function) .after = (function)
#define BENIGN(code) .benign = (code)
#define BLOCKS .blocks = true
#define PER_THREAD .per_thread = true
#define COMPONENT(id) .has_component = true, .component = (id)
#define WHOLE_DEVICE EXTRA(1) // of a synchronisation

#define FIGURES(free, total) OUT(free), DETAIL(total), AFTER(gt_after_memory_info)
#define UPLOADS(address, is_from_host)                                                             \
    DETAIL((is_from_host) ? (const void *)(address) : NULL), AFTER(gt_after_upload)
#define FINDS_KERNEL(out, code, name)                                                              \
    OUT(out), DETAIL(code), NAMED(name), AFTER(gt_after_find_kernel)
#define NAMES_KERNEL(handle, name) KERNEL(handle), NAMED(name), AFTER(gt_after_find_kernel)
#define ALIASES(out, handle) OUT(out), KERNEL(handle), AFTER(gt_after_alias)
