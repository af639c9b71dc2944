#include "decoder/evidence/machine.h"

#include "format/facts.h"

static const char wsl_folder[] = "/usr/lib/wsl/";

static const char *variable(const struct trace *trace, const char *name) {
    return fact(trace, text("%s%s", GT_FACT_VARIABLE, name));
}

const char *device_count_of(const struct trace *trace, enum gt_vendor_id vendor) {
    return fact(trace, text("%s%s", gt_vendor_terms[vendor].name, GT_FACT_DEVICES_SUFFIX));
}

const char *late_list_of(const struct trace *trace, enum gt_vendor_id vendor) {
    return fact(trace, text("%s%s", gt_vendor_terms[vendor].name, GT_FACT_LATE_LIST_SUFFIX));
}

bool ever_allocated(const struct process *process) {
    EACH_DEVICE(totals, process)
    if (totals->allocations)
        return true;
    return false;
}

// A static runtime shows its version only in the newest function that it looks up, and a shared one
// that never started only in its name. NVIDIA's Python bindings look up all that they know,
// whatever the driver.
static uint64_t runtime_version(const struct trace *trace) {
    static const char stem[] = "libcudart.so.";
    uint64_t version = fact_number(trace, GT_FACT_RUNTIME_VERSION);
    uint64_t asked = fact_number(trace, GT_FACT_RUNTIME_ASKED);
    EACH(note, trace->notes) {
        if (note->kind != GT_NOTE_MODULE)
            continue;
        if (text_matches("*/cuda/*bindings/*driver*", note->text))
            asked = 0;
        if (text_begins(base_name(note->text), stem))
            version =
                GT_MAX(version, strtoull(base_name(note->text) + strlen(stem), NULL, 10) * 1000);
    }
    return GT_MAX(version, asked);
}

// A container on WSL gets the Windows driver mounted under other names, so there only the presence
// of that driver under its own name shows that another hides it.
static bool hides_wsl_driver(const struct trace *trace) {
    const char *file = fact(trace, GT_FACT_DRIVER_FILE);
    const char *path = either(fact(trace, GT_FACT_DRIVER_PATH), "");
    return fact(trace, GT_FACT_WSL) && file && !strstr(file, wsl_folder) &&
           !strstr(path, wsl_folder) &&
           (!fact(trace, GT_FACT_CONTAINER) || fact(trace, GT_FACT_WSL_DRIVER));
}

static struct machine_evidence machine_of_facts(const struct trace *trace) {
    return (struct machine_evidence){
        .driver =
            {
                .has_started = text_is(fact(trace, GT_FACT_DRIVER_INIT), "0"),
                .path = fact(trace, GT_FACT_DRIVER_PATH),
                .file = fact(trace, GT_FACT_DRIVER_FILE),
                .version = fact_number(trace, GT_FACT_DRIVER_VERSION),
                .runtime_version = runtime_version(trace),
                .init_code = (int32_t)fact_number(trace, GT_FACT_DRIVER_INIT),
                .said_stub = fact_number(trace, GT_FACT_DRIVER_VERSION_ERROR) == CUDA_STUB,
                .started_before_fork = fact(trace, GT_FACT_FORK_CUDA_STARTED_IN),
                .hides_wsl_driver = hides_wsl_driver(trace),
                .kernel_module = fact(trace, GT_FACT_DRIVER_KERNEL_MODULE),
            },
        .has_devices = trace->devices.map.count,
        .is_python = fact(trace, GT_FACT_PYTHON_VERSION),
        .in_container = fact(trace, GT_FACT_CONTAINER),
        .has_device_files = text_is(fact(trace, GT_FACT_DRIVER_DEVICE_FILES), "yes"),
        .wsl = (unsigned)fact_number(trace, GT_FACT_WSL),
        .library_path = variable(trace, "LD_LIBRARY_PATH"),
        .address_limit = fact_number(trace, GT_FACT_ADDRESS_SPACE_LIMIT),
        .cgroup_limit = fact_number(trace, GT_FACT_CGROUP_MEMORY_LIMIT),
        .host_memory = fact_number(trace, GT_FACT_HOST_MEMORY),
        .host_memory_available = fact_number(trace, GT_FACT_HOST_MEMORY_AVAILABLE),
    };
}

static void note_code(struct driver_evidence *driver, const struct trace *trace,
                      struct gt_event event) {
    unsigned api = call_of(trace, event.call).api;
    if (api != GT_API_RUNTIME && api != GT_API_DRIVER)
        return;
    driver->said_stub |= event.code == CUDA_STUB;
    driver->said_insufficient |= event.code == CUDA_INSUFFICIENT_DRIVER;
    driver->said_not_initialised |= event.code == CUDA_NOT_INITIALISED;
}

void hear_static_runtime(struct driver_evidence *driver, texts exceptions) {
    EACH(exception, exceptions)
        driver->said_insufficient |=
            text_matches("*CUDA driver version is insufficient*", *exception);
}

struct machine_evidence machine_of_process(const struct process *process, failure_groups failures,
                                           bool run_has_allocated) {
    const struct trace *trace = process->trace;
    struct machine_evidence machine = machine_of_facts(trace);
    machine.ever_allocated = ever_allocated(process);
    machine.run_has_allocated = run_has_allocated;
    EACH_DEVICE(totals, process)
    machine.shares_host_memory |= device_of(trace, (unsigned)totals->device).shares_host_memory;
    EACH(group, failures) {
        const struct gt_event *event = first_try(group);
        note_code(&machine.driver, trace, *event);
        note_code(&machine.driver, trace, inner_failure(event));
        machine.driver.saw_runtime_call |= call_of(trace, event->call).api == GT_API_RUNTIME;
        machine.driver.load_failed |= event->op == GT_OP_LOAD_DRIVER && group->outcome == UNHANDLED;
    }
    return machine;
}

void choose_vendor(struct evidence *evidence, const struct trace *trace, enum gt_vendor_id vendor) {
    evidence->vendor = vendor;
    evidence->machine.visible_list = variable(trace, gt_vendor_terms[vendor].visible_variable);
    evidence->machine.late_list = late_list_of(trace, vendor);
    evidence->machine.device_count = device_count_of(trace, vendor);
}

struct evidence evidence_of_probe(const struct trace *machine) {
    struct evidence evidence = {
        .topic = TOPIC_START,
        .machine = machine_of_facts(machine),
        .probe =
            {
                .is_probe = true,
                .stopped_by = fact(machine, GT_FACT_PROBE_STOPPED),
                .stopped_in = fact(machine, GT_FACT_PROBE_STEP),
            },
    };
    bool found_nothing = !evidence.machine.driver.path && !evidence.machine.has_devices &&
                         !evidence.probe.stopped_by;
    bool has_only_acl = found_nothing && fact(machine, GT_FACT_ACL_PATH);
    if (has_only_acl)
        evidence.probe.empty_handed_code = either(fact(machine, GT_FACT_ACL_INIT), "?");
    else
        evidence.machine.driver.load_failed = found_nothing;
    choose_vendor(&evidence, machine, has_only_acl ? GT_VENDOR_ASCEND : GT_VENDOR_CUDA);
    return evidence;
}
