#include "decoder/rehearse/watch.h"

#include "decoder/rehearse/family.h"
#include "decoder/replay/process.h"
#include "decoder/util/clock.h"
#include "decoder/util/files.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REPEATS = 3,          // steps that have to pass with no new peak
    SMALLEST_RISE = 1000, // as a part of the peak
    // Times the patience. Training repeats itself, but a warm-up or a sampler leads on to more.
    WITHOUT_TRAINING = 3,
    BUSY_TICKS = 10, // between two looks, which is a tenth of a core
};

static void add_process(struct pulse *pulse, const struct process *process) {
    const struct gt_ledger *ledger = &process->summary->ledger;
    pulse->work += ledger->accounts.work;
    pulse->steps = GT_MAX(pulse->steps, ledger->accounts.stage.step);
    pulse->captures += minus(ledger->rounds.count, ledger->accounts.stage.pass);
    pulse->is_training |= ledger->accounts.stage.backward_passes > 0;
    pulse->input += ledger->tensors.input_elements;
    EACH_DEVICE(totals, process) {
        const struct gt_device_tensors *tensors = ledger->tensors.devices[totals->device];
        uint64_t peak = totals->watched[GT_WATCH_PEAK].device_bytes;
        uint64_t tensor_peak = totals->watched[GT_WATCH_TENSOR_PEAK].tensor_bytes;
        pulse->peak += peak;
        pulse->tensor_peak += tensor_peak;
        pulse->fullest = GT_MAX(pulse->fullest, tensor_peak ? tensor_peak : peak);
        pulse->carried += tensors ? tensors->pass.at_start : 0;
    }
}

// A replay never gives its memory back, so a child makes it.
static void add_trace(struct pulse *shared, const struct followed *followed) {
    struct image image = {0};
    pid_t child = follower_read(followed->follower, &image, followed->path) ? -1 : fork();
    if (child == 0) {
        struct trace trace = {.image = image};
        struct run run = {.name = followed->path};
        trace_parse_notes(&trace);
        PUSH(run.traces, &trace);
        add_process(shared, replay(&run, &trace, &(struct replay_options){0}));
        _exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    image_release(&image);
}

static bool is_new(const struct watch *watch, const char *path) {
    EACH(name, watch->earlier_files)
        if (text_is(*name, base_name(path)))
            return false;
    EACH(followed, watch->traces)
        if (text_is(followed->path, path))
            return false;
    return true;
}

static struct pulse take_pulse(struct watch *watch) {
    texts files = list_folder(watch->folder, "*" GT_FILE_SUFFIX);
    EACH(file, files)
        if (is_new(watch, *file))
            PUSH(watch->traces, (struct followed){*file, follower_create()});
    struct pulse *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require_memory(shared != MAP_FAILED);
    EACH(followed, watch->traces)
        add_trace(shared, followed);
    struct pulse pulse = *shared;
    munmap(shared, sizeof *shared);
    return pulse;
}

// A cache that fills raises what is carried from pass to pass long before it raises the peak.
static uint64_t rise_from(const struct pulse *before, const struct pulse *now) {
    return GT_MAX(GT_MAX(minus(now->peak, before->peak), minus(now->carried, before->carried)),
                  minus(now->tensor_peak, before->tensor_peak));
}

static void notice_changes(struct watch *watch, struct pulse pulse, uint64_t time) {
    uint64_t ticks = family_processor_ticks();
    if (pulse.work != watch->now.work ||
        distance_between(ticks, watch->processor_ticks) > BUSY_TICKS)
        watch->last_activity = time;
    watch->processor_ticks = ticks;
    watch->input_varies |= watch->now.input && pulse.input != watch->now.input;
    uint64_t rise = rise_from(&watch->at_last_rise, &pulse);
    watch->is_creeping = rise > 0;
    watch->now = pulse;
    if (rise > pulse.peak / SMALLEST_RISE || !pulse.peak ||
        pulse.captures > watch->at_last_rise.captures) {
        pulse.carried = GT_MAX(pulse.carried, watch->at_last_rise.carried);
        watch->at_last_rise = pulse;
        watch->last_rise = time;
        watch->input_varies = false;
    }
}

enum stop watch_look(struct watch *watch) {
    uint64_t work_before = watch->now.work;
    uint64_t time = monotonic_clock();
    notice_changes(watch, take_pulse(watch), time);
    const struct pulse *now = &watch->now;
    uint64_t calm = time - watch->last_rise;
    bool repeats = now->steps ? now->steps >= watch->at_last_rise.steps + REPEATS
                              : now->work > 2 * watch->at_last_rise.work;
    if (watch->patience && repeats && now->work > work_before &&
        calm >= watch->patience * (now->is_training ? 1 : WITHOUT_TRAINING))
        return STOP_REPEATING;
    if (watch->patience && GT_MIN(calm, time - watch->last_activity) >= watch->patience)
        return STOP_IDLE;
    return time - watch->began >= watch->time_limit ? STOP_TIME_LIMIT : STOP_NONE;
}

void watch_deinit(struct watch *watch) {
    EACH(followed, watch->traces)
        follower_destroy(followed->follower);
    watch->traces.count = 0;
}
