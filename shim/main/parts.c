// The tables through which the lower layers reach the upper ones. Nothing else points upward, but
// for gt_session_start.
#include "shim/base/loader.h"
#include "shim/file/file.h"
#include "shim/file/notes.h"
#include "shim/main/context.h"
#include "shim/main/signals.h"
#include "shim/native/libunwind.h"
#include "shim/pools/torch/torch.h"
#include "shim/record/exceptions.h"
#include "shim/record/kernels.h"
#include "shim/record/part.h"
#include "shim/record/sampling.h"
#include "shim/record/scopes.h"
#include "shim/record/steps.h"
#include "shim/vendors/ascend/ascend.h"
#include "shim/vendors/cuda/cuda.h"

const struct gt_vendor *const gt_vendors[GT_VENDOR_COUNT] = {
    [GT_VENDOR_CUDA] = &gt_cuda_vendor,
    [GT_VENDOR_ASCEND] = &gt_ascend_vendor,
};

#define PART(...) (&(const struct gt_part){__VA_ARGS__})

const struct gt_part *const gt_parts[] = {
    PART(.after_fork = gt_system_after_fork),
    PART(.after_fork = gt_loader_after_fork),
    PART(.after_fork = gt_file_after_fork),
    PART(.after_fork = gt_notes_after_fork),
    PART(.after_fork = gt_lanes_after_fork),
    PART(.trace_begins = gt_libunwind_record_choice),
    PART(.after_fork = gt_threads_after_fork),
    PART(.after_fork = gt_sites_after_fork, .on_unload = gt_sites_forget),
    PART(.after_fork = gt_scopes_after_fork),
    PART(.trace_begins = gt_hooks_begin_naming, .after_fork = gt_hooks_after_fork,
         .after_dlclose = gt_bindings_forget),
    PART(.after_fork = gt_shapes_after_fork),
    PART(.after_fork = gt_steps_after_fork),
    PART(.after_fork = gt_calls_after_fork),
    PART(.after_fork = gt_sampling_after_fork),
    PART(.driver_starts = gt_context_record_variables),
    PART(.driver_starts = gt_watch_cxx_exceptions),
    &gt_kernels_part,
    &gt_cuda_part,
    &gt_ascend_part,
    &gt_torch_part,
    &gt_signals_part,
    NULL,
};

// Each folder's wrappers.c defines the variants of its own rows.
#define HOOK(api, since, name, ...) extern const struct gt_variants gt_variants_##name;
#define CUSTOM HOOK
#include "shim/record/table.def"
#undef HOOK

const struct gt_variants *const gt_hook_variants[GT_HOOK_END] = {
#define HOOK(api, since, name, ...) [GT_CALL_##name] = &gt_variants_##name,
#include "shim/record/table.def"
};
