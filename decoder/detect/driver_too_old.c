// The program needs a newer driver: for its runtime, or for its PTX.
#include "decoder/detect/detectors.h"
#include "decoder/detect/questions.h"

// PTX ISA 7.x came with CUDA 11.x, 8.x with 12.x and 9.x with 13.x.
static uint64_t cuda_version_of_ptx(uint64_t isa) {
    uint64_t major = isa / 10 + 4;
    uint64_t minor = isa % 10;
    if (major == 12 && minor >= 6) // CUDA 12.6 brought no new ISA
        minor++;
    return major * 1000 + minor * 10;
}

static uint64_t version_for_code(const struct evidence *evidence) {
    const struct gt_targets *targets = &evidence->code.targets;
    uint64_t isa = 0;
    for (uint32_t i = 0; i < targets->count; i++)
        isa = GT_MAX(isa, targets->items[i] >> GT_TARGET_PTX_VERSION_SHIFT);
    return isa ? cuda_version_of_ptx(isa) : evidence->machine.driver.runtime_version;
}

void detect_driver_too_old(const struct evidence *evidence, struct finding *finding) {
    const struct driver_evidence *driver = &evidence->machine.driver;
    if (is_error_of(evidence, ERROR_NEW_PTX)) {
        speaks_for(finding, SIGN_NEW_PTX, DECISIVE);
        if (version_for_code(evidence) > driver->version)
            finding->needed_version = version_for_code(evidence);
        return;
    }
    // A probe starts the driver itself, which a program's runtime would refuse to do.
    bool is_finished_probe = evidence->probe.is_probe && !evidence->probe.stopped_by;
    if ((!never_started(evidence) && !is_finished_probe) || driver->said_stub ||
        !driver_is_older_than_runtime(driver))
        return;
    speaks_for(finding, SIGN_OLDER_THAN_RUNTIME, DECISIVE);
    if (driver->runtime_version > driver->version)
        finding->needed_version = driver->runtime_version;
    if (driver->init_code)
        speaks_against(finding, SIGN_INIT_ERROR, STRONG);
    if (never_started(evidence) && hidden_wsl_driver_explains_it(&evidence->machine))
        speaks_against(finding, SIGN_WSL_DRIVER_HIDDEN, STRONG);
}
