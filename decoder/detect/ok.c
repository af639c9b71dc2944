// Nothing went wrong.
#include "decoder/detect/detectors.h"
#include "decoder/detect/questions.h"

static bool probe_went_well(const struct evidence *evidence) {
    const struct driver_evidence *driver = &evidence->machine.driver;
    return evidence->probe.is_probe && !evidence->probe.stopped_by &&
           !evidence->probe.empty_handed_code &&
           (!never_started(evidence) || (!driver->load_failed && !driver->init_code));
}

void detect_ok(const struct evidence *evidence, struct finding *finding) {
    const struct run_evidence *run = &evidence->run;
    bool run_went_well =
        evidence->topic == TOPIC_RUN && run->saw_calls && !run->is_partial && !failed_command(run);
    if (run_went_well || (evidence->topic == TOPIC_START && probe_went_well(evidence)))
        speaks_for(finding, SIGN_NOTHING_WRONG, DIRECT + FAIR);
    if (run_went_well && evidence->ending.has_no_history)
        speaks_against(finding, SIGN_NO_HISTORY, FAIR + SLIGHT);
}
