// NVML: the machine's devices, whatever CUDA_VISIBLE_DEVICES says, and who uses them.
#include "sim/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6, DRIVER_NOT_LOADED = 9 };

struct process_info {
    uint32_t pid;
    uint64_t bytes;
    uint32_t instances[2];
};

static struct sim_device devices[SIM_DEVICE_LIMIT];
static int count;

SIM_EXPORT int nvmlInit_v2(void) {
    int injected = sim_call(__func__, false, false);
    count = sim_devices(NULL, devices);
    return injected || count ? injected : DRIVER_NOT_LOADED;
}

SIM_ALIAS(nvmlInit, nvmlInit_v2);

SIM_EXPORT int nvmlInitWithFlags(unsigned flags) {
    return nvmlInit_v2();
}

SIM_EXPORT int nvmlShutdown(void) {
    return 0;
}

SIM_EXPORT int nvmlSystemGetDriverVersion(char *version, unsigned size) {
    snprintf(version, size, "%s", sim_driver_version() < 13000 ? "535.54" : "580.65");
    return 0;
}

SIM_EXPORT int nvmlDeviceGetCount_v2(unsigned *found) {
    *found = (unsigned)count;
    return 0;
}

SIM_EXPORT int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct sim_device **device) {
    *device = index < (unsigned)count ? &devices[index] : NULL;
    return *device ? 0 : INVALID_ARGUMENT;
}

SIM_EXPORT int nvmlDeviceGetHandleByUUID(const char *uuid, struct sim_device **device) {
    enum { LENGTH = 40 };
    if (strlen(uuid) != LENGTH ||
        strncmp(uuid, "GPU-51515151-5151-5151-5151-5151515151", LENGTH - 2) != 0)
        return NOT_FOUND;
    return nvmlDeviceGetHandleByIndex_v2((unsigned)strtoul(uuid + LENGTH - 2, NULL, 16), device);
}

SIM_EXPORT int nvmlDeviceGetHandleByPciBusId_v2(const char *id, struct sim_device **device) {
    return nvmlDeviceGetHandleByIndex_v2(0, device);
}

SIM_EXPORT int nvmlDeviceGetUUID(const struct sim_device *device, char *uuid, unsigned size) {
    snprintf(uuid, size, "GPU-51515151-5151-5151-5151-5151515151%02x", device->physical);
    return 0;
}

SIM_EXPORT int nvmlDeviceGetIndex(const struct sim_device *device, unsigned *index) {
    *index = (unsigned)device->physical;
    return 0;
}

SIM_EXPORT const char *nvmlErrorString(int code) {
    return code == NOT_SUPPORTED ? "Not Supported" : "Unknown Error";
}

SIM_EXPORT int nvmlDeviceGetName(const struct sim_device *device, char *name, unsigned size) {
    snprintf(name, size, "%s", device->name);
    return 0;
}

SIM_EXPORT int nvmlDeviceGetCudaComputeCapability(const struct sim_device *device, int *major,
                                                  int *minor) {
    *major = device->architecture / 10;
    *minor = device->architecture % 10;
    return 0;
}

SIM_EXPORT int nvmlDeviceGetMemoryInfo(const struct sim_device *device, uint64_t *memory) {
    // As on a DGX Spark: https://github.com/leptonai/gpud/pull/1170
    if (sim_machine() == SIM_UNIFIED)
        return NOT_SUPPORTED;
    memory[0] = device->total;
    memory[1] = sim_free_bytes(device);
    memory[2] = memory[0] - memory[1];
    return 0;
}

// Training loops log these.
#define IDLE(name, values)                                                                         \
    SIM_EXPORT int name(const struct sim_device *device, unsigned *out) {                          \
        memset(out, 0, (values) * sizeof *out);                                                    \
        return 0;                                                                                  \
    }
IDLE(nvmlDeviceGetUtilizationRates, 2)
IDLE(nvmlDeviceGetPowerUsage, 1)

// Changes the entry to what this machine tells of it. False if it is left out.
static bool disguise(struct sim_user *user) {
    enum { HOST_PID_OFFSET = 1 << 22 }; // beyond any pid
    switch (sim_machine()) {
    case SIM_CONTAINER:
        // Pids of other namespaces are not found (os_find_ns_pid in open-gpu-kernel-modules).
        return user->pid != SIM_FOREIGN_PID;
    case SIM_CONTAINER_WITH_HOST_PIDS:
        // Older drivers know no namespaces: https://github.com/NVIDIA/nvidia-docker/issues/1483
        user->pid += user->pid == SIM_FOREIGN_PID ? 0 : HOST_PID_OFFSET;
        return true;
    case SIM_WSL:
        // NVML_VALUE_NOT_AVAILABLE (nvml.h, and https://github.com/Syllo/nvtop/issues/432).
        user->bytes = UINT64_MAX;
        return true;
    default:
        return true;
    }
}

SIM_EXPORT int nvmlDeviceGetComputeRunningProcesses_v3(const struct sim_device *device,
                                                       unsigned *room, struct process_info *infos) {
    struct sim_user users[SIM_PROCESS_LIMIT];
    size_t found = sim_users(device, users, SIM_PROCESS_LIMIT);
    unsigned listed = 0;
    for (size_t i = 0; i < found && listed < *room; i++)
        if (disguise(&users[i]))
            infos[listed++] = (struct process_info){users[i].pid, users[i].bytes, {0}};
    *room = listed;
    return sim_call(__func__, false, false);
}

SIM_EXPORT int nvmlDeviceGetComputeRunningProcesses(const struct sim_device *device,
                                                    unsigned *room) {
    *room = 0;
    return 0;
}

// PyTorch refuses to go on unless it finds these.
#define UNSUPPORTED(name)                                                                          \
    SIM_EXPORT int name(void) {                                                                    \
        return NOT_SUPPORTED;                                                                      \
    }
UNSUPPORTED(nvmlDeviceGetNvLinkRemoteDeviceType)
UNSUPPORTED(nvmlDeviceGetNvLinkRemotePciInfo_v2)
UNSUPPORTED(nvmlSystemGetCudaDriverVersion_v2)
UNSUPPORTED(nvmlDeviceGetP2PStatus)
