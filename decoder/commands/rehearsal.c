#include "decoder/commands/rehearsal.h"

#include "decoder/commands/launch.h"
#include "decoder/commands/preload_path.h"
#include "decoder/commands/relay.h"
#include "decoder/util/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const settings[][2] = {
    {"GPUSIM_LENIENT", "1"},
    {"GPUSIM_QUIET", "1"},
    {"GPUSIM_DRIVER_VERSION", "13090"}, // no older than any runtime
    // The sandbox stops trackers too, but then they would wait for the network, or give up.
    {"WANDB_MODE", "disabled"},
    {"SWANLAB_MODE", "disabled"},
    {"NEPTUNE_MODE", "debug"},
    {"COMET_START_ONLINE", "0"},
    {"CLEARML_OFFLINE_MODE", "1"},
    {"DO_NOT_TRACK", "1"},
    {"HF_HUB_DISABLE_TELEMETRY", "1"},
    {"ORT_DISABLE_TELEMETRY", "1"},
    // Stand-ins have no version, and a tuner cannot compare results that were not computed.
    {"JAX_SKIP_CUDA_CONSTRAINTS_CHECK", "1"},
    {"TF_CUDNN_USE_AUTOTUNE", "0"},
    // Workers meet on this machine.
    {"VLLM_HOST_IP", "127.0.0.1"},
    {"GLOO_SOCKET_IFNAME", "lo"},
};

// They number this machine's real devices, or are about another simulation.
static const char *const misleading[] = {"CUDA_VISIBLE_DEVICES", "ASCEND_RT_VISIBLE_DEVICES",
                                         "GPUSIM_SPILL", "GPUSIM_MACHINE"};

static const char *simulator_file(const char *name) {
    return installed_file(name, "sim/stand_ins", GT_DEMO_FROM_COMMAND "/simulator");
}

// Children are inherited across exec, as the tee in `gputrace fit ... > >(tee log)` is. They must
// not be ended with the command's, so the work goes on in a new process, and this one only waits.
void leave_inherited_children(void) {
    siginfo_t info;
    if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
        return;
    sigset_t awaited;
    sigset_t given_mask;
    await_endings(&awaited, &given_mask);
    pid_t child = fork_dependant();
    if (child < 0)
        fail("cannot start a process");
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &given_mask, NULL);
        return;
    }
    int status;
    while (waitpid(child, &status, WNOHANG) != child)
        if (sigwaitinfo(&awaited, &info) > 0 && info.si_signo != SIGCHLD)
            kill(child, info.si_signo);
    _exit(exit_like(status));
}

struct rehearsal rehearsal_plan(const struct arguments *arguments, struct card card,
                                const char *run_folder) {
    struct rehearsal rehearsal = {
        .card = card,
        .sandbox = {.run_folder = run_folder, .has_network = option(arguments, OPTION_NETWORK)},
        .auditor = preload_path(simulator_file("audit.so"), run_folder),
        .python_package = text("%s/site-packages", simulator_file("python.zip")),
    };
    if (option(arguments, OPTION_NO_SANDBOX))
        rehearsal.sandbox.has_network = true;
    else
        rehearsal.sandbox.kind = sandbox_choose(rehearsal.sandbox);
    if (rehearsal.sandbox.kind == SANDBOX_LANDLOCK)
        fprintf(stderr, "gputrace: %s\n",
                tr("this machine allows no overlay, so writes to existing files are refused. "
                   "/dev/shm, Unix sockets and TCP ports from 12345 stay open."));
    return rehearsal;
}

static void put_first(const char *variable, const char *entry) {
    const char *rest = either(getenv(variable), NULL);
    setenv(variable, rest ? text("%s:%s", entry, rest) : entry, 1);
}

static void describe_cards(const struct card *card) {
    texts devices = {0};
    while (devices.count < card->count)
        PUSH(devices, text("%s,%" PRIu64 ",%u,%u", card->name, card->bytes, card->architecture,
                           card->multiprocessors));
    setenv("GPUSIM_DEVICES", text_join(devices, ";", SIZE_MAX), 1);
    setenv("GPUSIM_CONTEXT_SIZE", text("%" PRIu64, card->context_bytes), 1);
    setenv("GPUSIM_COMMUNICATOR_SIZE", text("%" PRIu64, card->communicator_bytes), 1);
}

void rehearsal_enter(const struct rehearsal *rehearsal) {
    const char *scratch = rehearsal->sandbox.scratch;
    const char *problem = sandbox_enter(&rehearsal->sandbox);
    if (problem) {
        fprintf(stderr, "gputrace: the sandbox failed: %s\n", problem);
        _exit(CANNOT_RUN);
    }
    for (size_t i = 0; i < GT_COUNT(settings); i++)
        setenv(settings[i][0], settings[i][1], 1);
    for (size_t i = 0; i < GT_COUNT(misleading); i++)
        unsetenv(misleading[i]);
    if (!rehearsal->sandbox.has_network)
        setenv("HF_HUB_OFFLINE", "1", 1);
    if (!rehearsal->sandbox.has_network && getenv("MASTER_ADDR"))
        setenv("MASTER_ADDR", "127.0.0.1", 1);     // or it could join a real job
    setenv("VLLM_USE_FLASHINFER_SAMPLER", "0", 0); // it takes minutes to compile, each time anew
    const char *flags = either(getenv("XLA_FLAGS"), "");
    size_t size;
    if (*flags && flags[strspn(flags, " \t\n")] != '-') // then XLA takes it for a file of flags
        flags = either(read_whole(flags, 1 << 20, &size), flags);
    setenv("XLA_FLAGS", text("--xla_gpu_autotune_level=0 %s", flags), 1);
    if (rehearsal->may_overdraw)
        setenv("GPUSIM_SPILL", "64T", 1);
    describe_cards(&rehearsal->card);
    setenv("GPUSIM_STATE", text("%s/devices", scratch), 1);
    setenv("GPUSIM_STAND_INS", text("%s/libraries", scratch), 1);
    setenv("GPUSIM_PYTHON", rehearsal->python_package, 1);
    // Triton links its launcher against the driver.
    setenv("TRITON_LIBCUDA_PATH", text("%s/libraries/simulated", scratch), 1);
    put_first("LD_AUDIT", rehearsal->auditor);
}
