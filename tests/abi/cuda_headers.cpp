// What the shim and the probe declare of CUDA, against the headers on the include path.
#define __CUDA_API_VERSION_INTERNAL // declares every version of each driver call
#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>
#include <fatbinary_section.h>

#include "same.hpp"
#include "vendors/cuda/fatbin.h"
#include "vendors/cuda/types.h"

// Launches
SAME_FIELD(gt_launch_config, stream, cudaLaunchConfig_t, stream);
SAME_FIELD(gt_launch_config, stream, CUlaunchConfig, hStream);
SAME_VALUE(0, offsetof(CUDA_LAUNCH_PARAMS, function));
#if CUDA_VERSION < 13000
SAME_VALUE(0, offsetof(cudaLaunchParams, func));
#endif
SAME_VALUE(GT_CUDA_LOOKUP_PER_THREAD, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
SAME_VALUE(GT_CUDA_NOT_READY, CUDA_ERROR_NOT_READY);
SAME_VALUE(GT_CUDA_NOT_READY, cudaErrorNotReady);
SAME_VALUE(GT_CUDA_HOST_TO_DEVICE, cudaMemcpyHostToDevice);

// Physical memory and pools
#define SAME_LOCATION(theirs)                                                                      \
    SAME_FIELD(gt_memory_properties, location_type, theirs, location.type);                        \
    SAME_FIELD(gt_memory_properties, location_id, theirs, location.id)
SAME_LOCATION(CUmemAllocationProp);
SAME_LOCATION(CUmemPoolProps);
SAME_LOCATION(cudaMemPoolProps);
SAME_VALUE(GT_CUDA_LOCATION_DEVICE, CU_MEM_LOCATION_TYPE_DEVICE);
SAME_VALUE(GT_CUDA_LOCATION_DEVICE, cudaMemLocationTypeDevice);
#if CUDA_VERSION >= 13050
SAME_VALUE(GT_CUDA_LOCATION_DOMAIN, CU_MEM_LOCATION_TYPE_DEVICE_LOCALITY_DOMAIN);
SAME_VALUE(GT_CUDA_LOCATION_DOMAIN, cudaMemLocationTypeDeviceLocalityDomain);
SAME_FIELD(gt_memory_properties, domain_device, CUmemAllocationProp, location.localized.deviceId);
SAME_FIELD(gt_memory_properties, domain_device, CUmemPoolProps, location.localized.deviceId);
SAME_FIELD(gt_memory_properties, domain_device, cudaMemPoolProps, location.localized.deviceId);
#endif
SAME_VALUE(GT_CUDA_POOL_RESERVED, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
SAME_VALUE(GT_CUDA_POOL_USED, CU_MEMPOOL_ATTR_USED_MEM_CURRENT);

// Arrays
SAME_FIELD(gt_array_descriptor, width, CUDA_ARRAY_DESCRIPTOR, Width);
SAME_FIELD(gt_array_descriptor, height, CUDA_ARRAY_DESCRIPTOR, Height);
SAME_FIELD(gt_array_descriptor, format, CUDA_ARRAY_DESCRIPTOR, Format);
SAME_FIELD(gt_array_descriptor, channels, CUDA_ARRAY_DESCRIPTOR, NumChannels);
SAME_FIELD(gt_array3d_descriptor, width, CUDA_ARRAY3D_DESCRIPTOR, Width);
SAME_FIELD(gt_array3d_descriptor, height, CUDA_ARRAY3D_DESCRIPTOR, Height);
SAME_FIELD(gt_array3d_descriptor, depth, CUDA_ARRAY3D_DESCRIPTOR, Depth);
SAME_FIELD(gt_array3d_descriptor, format, CUDA_ARRAY3D_DESCRIPTOR, Format);
SAME_FIELD(gt_array3d_descriptor, channels, CUDA_ARRAY3D_DESCRIPTOR, NumChannels);
SAME_FIELD(gt_array3d_descriptor, flags, CUDA_ARRAY3D_DESCRIPTOR, Flags);
SAME_FIELD(gt_extent3, width, cudaExtent, width);
SAME_FIELD(gt_extent3, height, cudaExtent, height);
SAME_FIELD(gt_extent3, depth, cudaExtent, depth);
SAME_FIELD(gt_pitched_pointer, pointer, cudaPitchedPtr, ptr);
SAME_FIELD(gt_pitched_pointer, pitch, cudaPitchedPtr, pitch);
SAME_FIELD(gt_channel_format, x, cudaChannelFormatDesc, x);
SAME_FIELD(gt_channel_format, y, cudaChannelFormatDesc, y);
SAME_FIELD(gt_channel_format, z, cudaChannelFormatDesc, z);
SAME_FIELD(gt_channel_format, w, cudaChannelFormatDesc, w);
SAME_VALUE(GT_CUDA_ARRAY_UNBACKED, CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING);
SAME_VALUE(GT_CUDA_ARRAY_UNBACKED, cudaArraySparse | cudaArrayDeferredMapping);
SAME_VALUE(GT_CUDA_ARRAY_LAYERED_OR_CUBE, CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
SAME_VALUE(GT_CUDA_ARRAY_LAYERED_OR_CUBE, cudaArrayLayered | cudaArrayCubemap);
#define SAME_FORMAT(name, value, bytes) SAME_VALUE(value, CU_AD_FORMAT_##name);
GT_CUDA_WIDE_FORMATS(SAME_FORMAT)

// Graphs. The shim reads none of their parameters, only handles and these codes.
SAME_VALUE(GT_CUDA_CAPTURE_ACTIVE, CU_STREAM_CAPTURE_STATUS_ACTIVE);
SAME_VALUE(GT_CUDA_WRONG_STATE, CUDA_ERROR_ILLEGAL_STATE);
SAME_VALUE(GT_CUDA_WRONG_STATE, cudaErrorIllegalState);
SAME_VALUE(GT_CUDA_CAPTURE_UNMATCHED, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
SAME_VALUE(GT_CUDA_CAPTURE_UNMATCHED, cudaErrorStreamCaptureUnmatched);
SAME_VALUE(GT_CUDA_CAPTURE_WRONG_THREAD, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
SAME_VALUE(GT_CUDA_CAPTURE_WRONG_THREAD, cudaErrorStreamCaptureWrongThread);

// The headers cast these numbers to pointers, which no constant expression may do.
#define CUstream long
#define cudaStream_t long
SAME_VALUE(GT_CUDA_STREAM_LEGACY, CU_STREAM_LEGACY);
SAME_VALUE(GT_CUDA_STREAM_LEGACY, cudaStreamLegacy);
SAME_VALUE(GT_CUDA_STREAM_PER_THREAD, CU_STREAM_PER_THREAD);
SAME_VALUE(GT_CUDA_STREAM_PER_THREAD, cudaStreamPerThread);
#undef CUstream
#undef cudaStream_t

// Devices
SAME_VALUE(GT_CUDA_ATTRIBUTE_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME_VALUE(GT_CUDA_ATTRIBUTE_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
SAME_VALUE(GT_CUDA_ATTRIBUTE_INTEGRATED, CU_DEVICE_ATTRIBUTE_INTEGRATED);
SAME_VALUE(GT_CUDA_UUID_SIZE, sizeof(CUuuid));

// Code. No header has the inside of a fat binary: test_nvidia_libraries.py asks cuobjdump instead.
SAME_VALUE(GT_FATBIN_WRAPPER_MAGIC, FATBINC_MAGIC);
SAME_SIZE(gt_fatbin_wrapper, __fatBinC_Wrapper_t);
SAME_FIELD(gt_fatbin_wrapper, magic, __fatBinC_Wrapper_t, magic);
SAME_FIELD(gt_fatbin_wrapper, binary, __fatBinC_Wrapper_t, data);
