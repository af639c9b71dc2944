// The device was full.
#include "decoder/detect/detectors.h"
#include "decoder/detect/questions.h"

enum { SMALLEST_POOL_SHARE = 50 };

void detect_out_of_memory(const struct evidence *evidence, struct finding *finding) {
    const struct memory_evidence *memory = &evidence->memory;
    if (evidence->topic == TOPIC_NOT_KEPT) {
        speaks_for(finding, SIGN_ERROR_CODE, DIRECT);
        speaks_against(finding, SIGN_NOT_KEPT, SLIGHT);
        return;
    }
    // A pool that is full refuses by itself, and the driver never hears of it.
    if (died_of_exception_about(evidence, CONCERN_MEMORY) &&
        (is_unseen_refusal(evidence) || memory->peak > memory->capacity / SMALLEST_POOL_SHARE))
        speaks_for(finding, SIGN_MEMORY_EXCEPTION, DIRECT);
    if (!was_refused_memory(evidence))
        return;
    if (!is_unseen_refusal(evidence))
        speaks_for(finding, SIGN_ERROR_CODE, DIRECT);
    if (!memory->device.total)
        speaks_against(finding, SIGN_NO_FIGURES, SLIGHT);
    else if (memory->pool.is_at_limit) // from outside, it may as well be in pieces
        speaks_for(finding, SIGN_POOL_FULL, memory->pool.is_seen ? FAIR : SLIGHT);
    else if (device_has_room(memory))
        speaks_against(finding, SIGN_DEVICE_HAS_ROOM, STRONG);
    else
        speaks_for(finding, SIGN_DEVICE_FULL, FAIR);
    if (memory->device.untraced > memory->device.total / 2)
        speaks_against(finding, SIGN_MUCH_UNTRACED, SLIGHT);
    finding->shortfall = shortfall_of(memory);
    if (memory->row.still_to_come)
        finding->projected_shortfall = finding->shortfall + memory->row.still_to_come;
}
