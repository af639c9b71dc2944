// cuDNN's graph interface, through which frameworks run convolutions and attention. Every graph
// has one engine, which needs no workspace: a real one's size cannot be derived, and a framework
// falls back to an engine that fits.
#include "sim/guess.h"

#include <stdint.h>
#include <stdlib.h>

#define API __attribute__((visibility("default")))

enum { ALLOCATION_FAILED = 4002 };
enum type { INT64 = 3, DESCRIPTOR = 15 };
enum attribute {
    HEURISTICS_RESULTS = 202,
    CONFIGURATION_ENGINE = 300,
    CONFIGURATION_WORKSPACE = 303,
    CONFIGURATION_SHARED_MEMORY = 304,
    PLAN_CONFIGURATION = 401,
    PLAN_WORKSPACE = 402,
    GRAPH_ENGINE_COUNT = 802,
    ENGINE_INDEX = 1301,
};

// Nothing that is set matters, so a descriptor is only an address of its own.
API int cudnnBackendCreateDescriptor(int type, void **descriptor) {
    *descriptor = malloc(1);
    return *descriptor ? 0 : ALLOCATION_FAILED;
}

API int cudnnBackendDestroyDescriptor(void *descriptor) {
    free(descriptor);
    return 0;
}

API int cudnnBackendSetAttribute(void) {
    return 0;
}

API int cudnnBackendFinalize(void) {
    return 0;
}

API int cudnnBackendExecute(void) {
    return 0;
}

static int64_t count_of(enum attribute attribute) {
    switch (attribute) {
    case HEURISTICS_RESULTS:
    case CONFIGURATION_ENGINE:
    case CONFIGURATION_WORKSPACE:
    case CONFIGURATION_SHARED_MEMORY:
    case PLAN_CONFIGURATION:
    case PLAN_WORKSPACE:
    case GRAPH_ENGINE_COUNT:
    case ENGINE_INDEX:
        return 1;
    default:
        return 0;
    }
}

// The caller brings the descriptors that it asks for, and they stay as they are.
API int cudnnBackendGetAttribute(void *descriptor, enum attribute attribute, enum type type,
                                 int64_t room, int64_t *count, void *elements) {
    if (count)
        *count = count_of(attribute);
    if (attribute == PLAN_WORKSPACE)
        sim_guess("workspace", "cuDNN");
    if (!elements || !room || !count_of(attribute) || type == DESCRIPTOR)
        return 0;
    if (type == INT64)
        *(int64_t *)elements = attribute == GRAPH_ENGINE_COUNT;
    else
        *(int32_t *)elements = 0;
    return 0;
}
