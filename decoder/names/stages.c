#include "decoder/names/stages.h"

#include "decoder/util/language.h"
#include "decoder/util/text.h"

const char *const phase_names[GT_PHASE_COUNT] = {
    [GT_PHASE_LOAD] = "load",         [GT_PHASE_FORWARD] = "forward",
    [GT_PHASE_BACKWARD] = "backward", [GT_PHASE_OPTIMIZER] = "optimizer",
    [GT_PHASE_PREFILL] = "prefill",   [GT_PHASE_DECODE] = "decode",
};

enum gt_phase phase_in(uint64_t step, uint64_t phase) {
    if (!step)
        return GT_PHASE_LOAD;
    return phase < GT_PHASE_COUNT ? (enum gt_phase)phase : GT_PHASE_NONE;
}

const char *stage_text(struct gt_stage stage) {
    static const char *const words[GT_PHASE_COUNT] = {
        [GT_PHASE_LOAD] = N_("loading"),           [GT_PHASE_FORWARD] = N_("forward pass"),
        [GT_PHASE_BACKWARD] = N_("backward pass"), [GT_PHASE_OPTIMIZER] = N_("optimizer step"),
        [GT_PHASE_PREFILL] = N_("prefill"),        [GT_PHASE_DECODE] = N_("decoding"),
    };
    texts parts = {0};
    if (stage.step)
        PUSH(parts, say("step %s", text_count(stage.step)));
    bool is_in_pass = gt_phase_begins_pass(stage.phase) || stage.phase == GT_PHASE_BACKWARD;
    if (is_in_pass && stage.pass_in_step > 1)
        PUSH(parts, stage.builds_graph ? say("micro-batch %s", text_count(stage.pass_in_step))
                                       : say("call %s", text_count(stage.pass_in_step)));
    if (stage.phase < GT_PHASE_COUNT && words[stage.phase])
        PUSH(parts, tr(words[stage.phase]));
    return either(text_join(parts, ", ", SIZE_MAX), NULL);
}
