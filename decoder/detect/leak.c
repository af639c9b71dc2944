// Memory grew at every step, whether or not it ran out.
#include "decoder/detect/detectors.h"
#include "decoder/detect/questions.h"

enum {
    NOTICEABLE_BYTES = 1 << 20,
    SERIOUS_SHARE = 10, // of the peak
    FATAL_SHARE = 3,    // of what the process held when it ran out
    TIPPING_SHARE = 20, // the same, where the step had fitted before
};

// The step that failed was no larger than those that had worked, but for what they had left behind.
static bool took_the_steps_room(const struct memory_evidence *memory,
                                const struct leak_evidence *leak) {
    enum { STEPS_OF_GROWTH = 2, SLACK_SHARE = 50 };
    uint64_t earlier = memory->most_in_earlier_passes;
    return earlier && leak->steps && leak->bytes >= memory->device.own / TIPPING_SHARE &&
           leak->bytes >= memory->request.bytes &&
           memory->wanted <=
               earlier + earlier / SLACK_SHARE + STEPS_OF_GROWTH * (leak->bytes / leak->steps);
}

void detect_leak(const struct evidence *evidence, struct finding *finding) {
    const struct memory_evidence *memory = &evidence->memory;
    uint64_t leaked = evidence->leak.bytes;
    if (evidence->topic == TOPIC_GROWTH && leaked >= NOTICEABLE_BYTES) {
        speaks_for(finding, SIGN_STEADY_GROWTH, DIRECT);
        speaks_against(finding, SIGN_NEVER_RAN_OUT, SLIGHT);
        if (leaked < memory->peak / SERIOUS_SHARE)
            speaks_against(finding, SIGN_SMALL_SHARE, FAIR);
    }
    bool could_ever_fit = !memory->capacity || memory->request.bytes <= memory->capacity;
    if (!wants_device_memory(evidence) || !could_ever_fit || !leaked)
        return;
    bool fitted_before = took_the_steps_room(memory, &evidence->leak);
    if (fitted_before || leaked >= memory->device.own / FATAL_SHARE) {
        speaks_for(finding, SIGN_ERROR_CODE, DIRECT);
        speaks_for(finding, SIGN_STEADY_GROWTH, STRONG);
        if (fitted_before)
            speaks_for(finding, SIGN_STEP_FITTED_BEFORE, SLIGHT);
        finding->shortfall = shortfall_of(memory);
    }
}
