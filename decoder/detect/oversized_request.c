// One request was larger than the whole device.
#include "decoder/detect/detectors.h"
#include "decoder/detect/questions.h"

// Memory of a known role can be a few times the device, and then that role's settings are the cure.
enum { BEYOND_ANY_SETTING = 64 };

void detect_oversized_request(const struct evidence *evidence, struct finding *finding) {
    const struct request *request = &evidence->memory.request;
    uint64_t capacity = evidence->memory.capacity;
    // A compiled step asks for all its temporaries at once.
    bool may_be_a_step = evidence->memory.pool.has_rules && !evidence->memory.pool.is_exact;
    if (!is_error_of(evidence, ERROR_OUT_OF_MEMORY) || request->kind == GT_MEMORY_ADDRESSES)
        return;
    if (size_is_negative(request))
        speaks_for(finding, SIGN_NEGATIVE_SIZE, DECISIVE);
    else if (wants_device_memory(evidence) && capacity && request->bytes > capacity &&
             ((request->role == ROLE_OTHER && !may_be_a_step) ||
              request->bytes / BEYOND_ANY_SETTING > capacity))
        speaks_for(finding, SIGN_EXCEEDS_DEVICE, DECISIVE);
}
