// The verdicts on a driver or a device that never started.
#include "decoder/explain/draft.h"
#include "decoder/explain/phrases.h"
#include "decoder/names/versions.h"

#include <inttypes.h>

static const char *driver_file_text(const struct driver_evidence *driver) {
    const char *path = either(driver->path, "?");
    return !driver->file || text_is(path, driver->file) ? path
                                                        : text("%s -> %s", path, driver->file);
}

static void add_wsl_fact(struct draft *draft) {
    const struct driver_evidence *driver = &draft->evidence->machine.driver;
    enum verdict_kind kind = draft->verdict->kind;
    if (kind == VERDICT_DRIVER_MISSING || kind == VERDICT_DRIVER_STUB || driver->hides_wsl_driver)
        add_fact(draft, tr("WSL is not at fault, but its set-up is: the driver has to come from "
                           "/usr/lib/wsl/lib, and did not."));
    else if (strstr(driver_file_text(driver), "/usr/lib/wsl/"))
        add_fact(draft, tr("This ran under WSL, with the driver that Windows provides; the same "
                           "cause would stop it on native Linux."));
}

// People who see a failed start usually believe that they have run out of memory.
static void add_common_facts(struct draft *draft) {
    const struct machine_evidence *machine = &draft->evidence->machine;
    if (draft->evidence->topic != TOPIC_START || draft->evidence->probe.is_probe)
        return;
    if (!machine->ever_allocated) {
        draft->words.summary = say("Not a memory problem. %s", draft->words.summary);
        add_fact(draft,
                 tr("No device memory was ever allocated, so a smaller model changes nothing."));
    }
    if (machine->driver.path)
        add_fact(draft,
                 say("The file loaded as the driver: %s", driver_file_text(&machine->driver)));
    if (!machine->driver.saw_runtime_call && draft->verdict->kind != VERDICT_FORK_AFTER_INIT)
        add_fact(draft, tr("A statically linked runtime remembers a failed start and never calls "
                           "the driver again, so its later calls could not be seen."));
    if (machine->wsl)
        add_wsl_fact(draft);
}

void write_driver_missing(struct draft *draft) {
    draft->words.summary =
        tr("CUDA never started: the NVIDIA driver library, libcuda.so.1, could not be loaded.");
    if (draft->evidence->machine.in_container)
        add_fact(draft, tr("The process ran in a container, which gets the driver only if it is "
                           "passed in."));
    add_common_facts(draft);
}

void write_driver_stub(struct draft *draft) {
    const struct machine_evidence *machine = &draft->evidence->machine;
    if (draft->evidence->topic == TOPIC_FAILURE) {
        draft->words.summary = say("The toolkit's stub, which is only for linking, was loaded in "
                                   "place of the runtime: %s.",
                                   draft->evidence->error.text);
        return;
    }
    const char *path = either(machine->driver.path, "libcuda.so.1");
    const char *slash = strrchr(path, '/');
    const char *folder = text("%.*s", slash ? (int)(slash - path) : 0, path);
    bool is_listed = *folder && strstr(either(machine->library_path, ""), folder);
    draft->words.summary = tr("CUDA never started: the toolkit's stub, which is only for linking, "
                              "was loaded in place of the driver.");
    draft->figures.of[FIGURE_DRIVER_PATH] = path;
    draft->figures.of[FIGURE_LISTED_FOLDER] = is_listed ? folder : NULL;
    add_common_facts(draft);
}

// The first release of the driver for each major version of CUDA.
static const char *first_release_for(uint64_t version) {
    static const char *const releases[] = {[11] = "450", [12] = "525", [13] = "580"};
    return version / 1000 < GT_COUNT(releases) ? releases[version / 1000] : NULL;
}

void write_driver_too_old(struct draft *draft) {
    const struct code_evidence *code = &draft->evidence->code;
    const char *supported = cuda_version_text(draft->evidence->machine.driver.version);
    uint64_t version = draft->finding->needed_version;
    const char *needed = version ? cuda_version_text(version) : NULL;
    if (shows(draft, SIGN_NEW_PTX))
        draft->words.summary =
            say("The driver supports CUDA %s, and this code needs a newer one.", supported);
    else if (needed)
        draft->words.summary = say("CUDA never started: the driver supports CUDA %s, and the "
                                   "program's runtime is CUDA %s.",
                                   supported, needed);
    else
        draft->words.summary = say("CUDA never started: the driver supports CUDA %s, and the "
                                   "program's runtime needs a newer one.",
                                   supported);
    if (code->path)
        add_fact(draft, say("%s was built for %s.", code->path, targets_text(&code->targets)));
    draft->figures.of[FIGURE_SUPPORTED_VERSION] = supported;
    draft->figures.of[FIGURE_NEEDED_VERSION] = needed;
    draft->figures.of[FIGURE_NEEDED_RELEASE] = first_release_for(version);
    draft->figures.of[FIGURE_ARCHITECTURE] =
        code->architecture ? text("%u", code->architecture) : NULL;
    add_common_facts(draft);
}

void write_driver_mismatch(struct draft *draft) {
    const char *kernel_module = draft->evidence->machine.driver.kernel_module;
    if (shows(draft, SIGN_WSL_DRIVER_HIDDEN)) {
        draft->words.summary = tr("CUDA never started: a Linux driver installed inside WSL hides "
                                  "the one that Windows provides.");
    } else {
        draft->words.summary = tr("CUDA never started: the driver library and the kernel module "
                                  "are of different versions.");
        if (kernel_module)
            add_fact(draft, say("Kernel module: %s", kernel_module));
    }
    add_common_facts(draft);
}

void write_no_device(struct draft *draft) {
    const struct evidence *evidence = draft->evidence;
    const struct machine_evidence *machine = &evidence->machine;
    draft->words.summary =
        shows(draft, SIGN_DEVICE_NOT_VISIBLE)
            ? say("The program asked for device %d, which this process cannot see.",
                  evidence->error.ordinal)
            : tr("The driver works, but shows this process no device.");
    if (machine->device_count && evidence->topic == TOPIC_FAILURE)
        add_fact(draft, say("Devices visible to it: %s.", machine->device_count));
    if (machine->visible_list)
        add_fact(draft, text("%s=\"%s\"", gt_vendor_terms[evidence->vendor].visible_variable,
                             machine->visible_list));
    if (machine->late_list)
        add_fact(draft, late_list_text(evidence->vendor, machine->late_list));
    add_common_facts(draft);
}

static const char *summary_of_failed_init(const struct draft *draft) {
    const struct probe_evidence *probe = &draft->evidence->probe;
    int32_t code = draft->evidence->machine.driver.init_code;
    if (shows(draft, SIGN_PROBE_STOPPED))
        return say("The driver is broken: the probe did not get past %s (%s).",
                   either(probe->stopped_in, "?"), probe->stopped_by);
    if (shows(draft, SIGN_PROBE_FOUND_NOTHING))
        return say("ACL loads, but finds no device (code %s).", probe->empty_handed_code);
    if (shows(draft, SIGN_INIT_ERROR))
        return say("CUDA never started: cuInit failed with %s.",
                   either(error_of(GT_API_DRIVER, code).name, text("%" PRId32, code)));
    return tr("The device could not be set up for this process, before any memory was allocated.");
}

static void write_missing_library(struct draft *draft) {
    const struct library_evidence *library = &draft->evidence->ending.library;
    draft->words.summary =
        say("Not a memory problem. The library %s could not be loaded.", library->file);
    if (library->message && *library->message)
        add_fact(draft, say("The loader said: %s", library->message));
    draft->figures.of[FIGURE_LIBRARY] = base_name(library->file);
}

void write_init_failed(struct draft *draft) {
    if (shows(draft, SIGN_LIBRARY_NOT_LOADED)) {
        write_missing_library(draft);
        return;
    }
    uint64_t limit = draft->evidence->machine.address_limit;
    draft->words.summary = summary_of_failed_init(draft);
    draft->figures.of[FIGURE_ADDRESS_LIMIT] = limit ? text_bytes(limit) : NULL;
    add_common_facts(draft);
}

void write_fork_after_init(struct draft *draft) {
    const struct fork_evidence *fork = &draft->evidence->fork;
    draft->words.summary = tr("CUDA had started before a fork, and it cannot work in the child.");
    if (fork->parent_pid)
        add_fact(draft, say("CUDA started in pid %u at %s.", (unsigned)fork->parent_pid,
                            place_text(fork->started_at)));
    if (fork->forked_at)
        add_fact(draft, say("The fork was at %s.", fork->forked_at));
    add_common_facts(draft);
}
