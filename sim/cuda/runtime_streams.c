// The simulated runtime: streams, events and graphs.
#include "sim/cuda/runtime.h"

int cudaStreamCreate(void **stream) {
    IN_CONTEXT(driver.cuStreamCreate(stream, 0));
}

API int cudaStreamCreateWithFlags(void **stream, unsigned flags) {
    IN_CONTEXT(driver.cuStreamCreate(stream, flags));
}

API int cudaStreamCreateWithPriority(void **stream, unsigned flags, int priority) {
    IN_CONTEXT(driver.cuStreamCreate(stream, flags));
}

int cudaStreamDestroy(void *stream) {
    IN_CONTEXT(driver.cuStreamDestroy(stream));
}

int cudaStreamSynchronize(void *stream) {
    IN_CONTEXT(driver.cuStreamSynchronize(stream));
}

int cudaDeviceSynchronize(void) {
    IN_CONTEXT(driver.cuCtxSynchronize());
}

int cudaEventCreate(void **event) {
    IN_CONTEXT(driver.cuEventCreate(event, 0));
}

API int cudaEventCreateWithFlags(void **event, unsigned flags) {
    IN_CONTEXT(driver.cuEventCreate(event, flags));
}

int cudaEventQuery(void *event) {
    IN_CONTEXT(driver.cuEventQuery(event));
}

int cudaStreamBeginCapture(void *stream, int mode) {
    IN_CONTEXT(driver.cuStreamBeginCapture(stream, mode));
}

int cudaStreamEndCapture(void *stream, void **graph) {
    IN_CONTEXT(driver.cuStreamEndCapture(stream, graph));
}

API int cudaStreamIsCapturing(void *stream, int *status) {
    IN_CONTEXT(driver.cuStreamGetCaptureInfo(stream, status, NULL));
}

API int cudaStreamGetCaptureInfo(void *stream, int *status, uint64_t *id) {
    IN_CONTEXT(driver.cuStreamGetCaptureInfo(stream, status, id));
}

API int cudaStreamGetCaptureInfo_v2(void *stream, int *status, uint64_t *id) {
    IN_CONTEXT(driver.cuStreamGetCaptureInfo(stream, status, id));
}

int cudaGraphInstantiateWithFlags(void **executable, void *graph, uint64_t flags) {
    IN_CONTEXT(driver.cuGraphInstantiateWithFlags(executable, graph, flags));
}

int cudaGraphLaunch(void *executable, void *stream) {
    IN_CONTEXT(driver.cuGraphLaunch(executable, stream));
}

// PyTorch warns of a graph with none.
API int cudaGraphGetNodes(void *graph, void **nodes, size_t *count) {
    *count = nodes ? 0 : 1;
    return 0;
}

API int cudaEventElapsedTime(float *milliseconds) {
    *milliseconds = GPUSIM_ELAPSED_MILLISECONDS;
    return 0;
}

API int cudaStreamGetPriority(void *stream, int *priority) {
    *priority = 0;
    return 0;
}

// Kernels take no time, so whatever waits for them runs at once.
API int cudaLaunchHostFunc(void *stream, void (*function)(void *), void *argument) {
    function(argument);
    return 0;
}

API int cudaStreamAddCallback(void *stream, void (*function)(void *, int, void *), void *argument) {
    function(stream, 0, argument);
    return 0;
}

ALIAS(cudaEventElapsedTime_v2, cudaEventElapsedTime);
ALIAS(cudaStreamSynchronize_ptsz, cudaStreamSynchronize);
ALIAS(cudaThreadSynchronize, cudaDeviceSynchronize);
ALIAS(cudaStreamBeginCapture_ptsz, cudaStreamBeginCapture);
ALIAS(cudaStreamEndCapture_ptsz, cudaStreamEndCapture);
ALIAS(cudaStreamIsCapturing_ptsz, cudaStreamIsCapturing);
ALIAS(cudaGraphInstantiate, cudaGraphInstantiateWithFlags);
ALIAS(cudaGraphInstantiateWithParams, cudaGraphInstantiateWithFlags);
ALIAS(cudaGraphInstantiateWithParams_ptsz, cudaGraphInstantiateWithFlags);
ALIAS(cudaGraphLaunch_ptsz, cudaGraphLaunch);
SUCCEEDS(cudaEventDestroy)
SUCCEEDS(cudaEventRecord)
SUCCEEDS(cudaEventRecordWithFlags)
SUCCEEDS(cudaEventSynchronize)
SUCCEEDS(cudaGraphDestroy)
SUCCEEDS(cudaGraphExecDestroy)
SUCCEEDS(cudaStreamQuery)
SUCCEEDS(cudaStreamQuery_ptsz)
SUCCEEDS(cudaStreamWaitEvent)
SUCCEEDS(cudaThreadExchangeStreamCaptureMode)
