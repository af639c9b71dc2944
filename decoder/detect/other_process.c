// Other processes held what was missing.
#include "decoder/detect/detectors.h"
#include "decoder/detect/questions.h"

// Below half of the device it is only a close rival to plain lack of memory, since the process
// itself may hold more. Below a quarter it is not even that.
void detect_other_process(const struct evidence *evidence, struct finding *finding) {
    const struct memory_evidence *memory = &evidence->memory;
    const struct device_account *device = &memory->device;
    if (!was_refused_memory(evidence) || device_has_room(memory) || limit_is_too_low(memory))
        return;
    if (found_no_room_for_context(evidence) && evidence->machine.has_devices && !device->total) {
        speaks_for(finding, SIGN_ERROR_CODE, DIRECT);
        speaks_for(finding, SIGN_NO_CONTEXT, SLIGHT);
    }
    if (device->others <= shortfall_of(memory) || device->others < device->total / 4)
        return;
    speaks_for(finding, SIGN_ERROR_CODE, DIRECT);
    speaks_for(finding, SIGN_OTHERS_HOLD_ENOUGH, SLIGHT);
    if (device->others >= device->total / 2)
        speaks_for(finding, SIGN_OTHERS_HOLD_HALF, STRONG);
    if (!device->other_users.count)
        speaks_against(finding, SIGN_OTHERS_UNNAMED, SLIGHT);
    finding->shortfall = shortfall_of(memory);
}
