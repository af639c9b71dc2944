// The simulated driver: streams, events, capture and graphs.
#include "sim/cuda/driver.h"
#include "sim/values.h"

#include <stdlib.h>

enum { NODE_LIMIT = 256, FIRST_REAL_STREAM = 3, ILLEGAL_STATE = 401 };

struct graph {
    struct {
        struct pool *pool;
        int64_t bytes;
    } nodes[NODE_LIMIT];
    size_t count;
    uint64_t id;
};

struct stream {
    struct graph *capture;
};

static uint64_t stream_count;
static bool capture_is_broken;

static struct graph *capture_of(void *stream) {
    return (uintptr_t)stream >= FIRST_REAL_STREAM ? ((struct stream *)stream)->capture : NULL;
}

bool capture_memory_node(void *stream, struct pool *pool, int64_t bytes) {
    struct graph *graph = capture_of(stream);
    if (graph && graph->count < NODE_LIMIT) {
        graph->nodes[graph->count].pool = pool;
        graph->nodes[graph->count++].bytes = bytes;
    }
    return graph;
}

int cuStreamCreate(void **stream, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    if (stream_count >= sim_setting("GPUSIM_STREAM_LIMIT", UINT64_MAX) ||
        !(*stream = calloc(1, sizeof(struct stream))))
        return OUT_OF_MEMORY;
    stream_count++;
    return 0;
}

int cuStreamDestroy_v2(void *stream) {
    ENTER(NEEDS_CONTEXT);
    stream_count--;
    free(stream);
    return 0;
}

static int synchronise(bool breaks_capture) {
    capture_is_broken |= breaks_capture;
    pools_release_idle();
    return breaks_capture ? CAPTURE_UNSUPPORTED : 0;
}

int cuStreamSynchronize(void *stream) {
    ENTER(NEEDS_CONTEXT);
    return synchronise(capture_of(stream));
}

int cuCtxSynchronize(void) {
    ENTER(NEEDS_CONTEXT);
    return synchronise(captures);
}

int cuEventCreate(void **event, unsigned flags) {
    static uintptr_t count;
    ENTER(NEEDS_CONTEXT);
    *event = (void *)++count;
    return 0;
}

int cuEventQuery(void *event) {
    ENTER(NEEDS_CONTEXT);
    return 0;
}

// Tuners repeat a kernel until some time has passed, so a long one gets them done soon.
SIM_EXPORT int cuEventElapsedTime(float *milliseconds) {
    ENTER(NEEDS_CONTEXT);
    *milliseconds = GPUSIM_ELAPSED_MILLISECONDS;
    return 0;
}

SIM_ALIAS(cuEventElapsedTime_v2, cuEventElapsedTime);
SIM_ALIAS(cuEventSynchronize, cuEventQuery);
SIM_ALIAS(cuStreamCreateWithPriority, cuStreamCreate);
SIM_ALIAS(cuStreamSynchronize_ptsz, cuStreamSynchronize);
SIM_ALIAS(cuCtxSynchronize_v2, cuCtxSynchronize);
SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuStreamQuery)
SUCCEEDS(cuStreamQuery_ptsz)
SUCCEEDS(cuStreamWaitEvent)

// Every stream is idle. The function may call the driver, so it runs outside the lock.
SIM_EXPORT int cuLaunchHostFunc(void *stream, void (*function)(void *), void *data) {
    if (!capture_of(stream))
        function(data);
    return 0;
}

SIM_EXPORT int cuStreamAddCallback(void *stream, void (*function)(void *, int, void *),
                                   void *data) {
    function(stream, 0, data);
    return 0;
}

SIM_EXPORT int cuGraphCreate(void **graph) {
    ENTER(NEEDS_INIT);
    return (*graph = calloc(1, sizeof(struct graph))) ? 0 : OUT_OF_MEMORY;
}

static int begin_capture(void *stream) {
    static uint64_t last_id;
    if ((uintptr_t)stream < FIRST_REAL_STREAM || capture_of(stream))
        return CAPTURE_UNSUPPORTED;
    struct graph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return OUT_OF_MEMORY;
    graph->id = ++last_id;
    ((struct stream *)stream)->capture = graph;
    __atomic_fetch_add(&captures, 1, __ATOMIC_RELAXED);
    return 0;
}

int cuStreamBeginCapture_v2(void *stream, int mode) {
    ENTER(NEEDS_CONTEXT);
    return begin_capture(stream);
}

SIM_EXPORT int cuStreamBeginRecaptureToGraph(void *stream, int mode, void *graph, void *callback,
                                             void *data) {
    ENTER(NEEDS_CONTEXT);
    return graph ? begin_capture(stream) : INVALID_VALUE;
}

SIM_EXPORT int cuStreamBeginCaptureToCig(void *stream, void *parameters) {
    ENTER(NEEDS_CONTEXT);
    return begin_capture(stream);
}

SIM_EXPORT int cuStreamEndCaptureToCig(void *stream) {
    ENTER(NEEDS_CONTEXT);
    struct graph *graph = capture_of(stream);
    if (!graph)
        return INVALID_VALUE;
    free(graph);
    ((struct stream *)stream)->capture = NULL;
    __atomic_fetch_sub(&captures, 1, __ATOMIC_RELAXED);
    return 0;
}

int cuStreamEndCapture(void *stream, void **graph) {
    ENTER(NEEDS_CONTEXT);
    if (!(*graph = capture_of(stream)))
        return ILLEGAL_STATE;
    ((struct stream *)stream)->capture = NULL;
    __atomic_fetch_sub(&captures, 1, __ATOMIC_RELAXED);
    int code = capture_is_broken ? CAPTURE_INVALIDATED : 0;
    capture_is_broken = false;
    return code;
}

int cuStreamGetCaptureInfo(void *stream, int *status, uint64_t *id) {
    ENTER(NEEDS_CONTEXT);
    const struct graph *graph = capture_of(stream);
    *status = graph != NULL;
    if (id)
        *id = graph ? graph->id : 0;
    return 0;
}

int cuGraphInstantiateWithFlags(void **executable, void *graph, uint64_t flags) {
    ENTER(NEEDS_CONTEXT);
    struct graph *copy = malloc(sizeof *copy);
    if (!copy)
        return OUT_OF_MEMORY;
    *copy = *(struct graph *)graph;
    *executable = copy;
    return 0;
}

int cuGraphLaunch(void *executable, void *stream) {
    ENTER(NEEDS_CONTEXT);
    const struct graph *graph = executable;
    sim_doubt_values();
    for (size_t i = 0; i < graph->count; i++) {
        if (graph->nodes[i].bytes < 0)
            pool_give_back(graph->nodes[i].pool, (uint64_t)-graph->nodes[i].bytes);
        else if (pool_take(graph->nodes[i].pool, (uint64_t)graph->nodes[i].bytes))
            return OUT_OF_MEMORY;
    }
    return 0;
}

SIM_ALIAS(cuStreamBeginCapture, cuStreamBeginCapture_v2);
SIM_ALIAS(cuStreamBeginCapture_ptsz, cuStreamBeginCapture_v2);
SIM_ALIAS(cuStreamBeginCapture_v2_ptsz, cuStreamBeginCapture_v2);
SIM_ALIAS(cuStreamEndCapture_ptsz, cuStreamEndCapture);
SIM_ALIAS(cuStreamGetCaptureInfo_v2, cuStreamGetCaptureInfo);
SIM_ALIAS(cuGraphInstantiate, cuGraphInstantiateWithFlags);
SIM_ALIAS(cuGraphInstantiate_v2, cuGraphInstantiateWithFlags);
SIM_ALIAS(cuGraphInstantiateWithParams, cuGraphInstantiateWithFlags);
SIM_ALIAS(cuGraphInstantiateWithParams_ptsz, cuGraphInstantiateWithFlags);
SIM_ALIAS(cuGraphLaunch_ptsz, cuGraphLaunch);

SIM_EXPORT int cuStreamIsCapturing(void *stream, int *status) {
    return cuStreamGetCaptureInfo(stream, status, NULL);
}
