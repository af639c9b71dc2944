// The simulated machine under both the CUDA and the Ascend libraries: devices, who holds how much
// of them, and injected failures.
#pragma once

#include "sim/settings.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SIM_EXPORT __attribute__((visibility("default")))
#define SIM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
// Exports a function of this file under a further name.
#define SIM_ALIAS(name, function)                                                                  \
    SIM_EXPORT __typeof__(function) name __attribute__((alias(#function)))

enum { SIM_DEVICE_LIMIT = 16, SIM_PROCESS_LIMIT = 512, SIM_HOST = -1, SIM_FOREIGN_PID = 4242 };

struct sim_device {
    char name[64];
    uint64_t total;
    int architecture, multiprocessors;
    int physical;
};

struct sim_user {
    uint32_t pid;
    uint64_t bytes;
};

// The devices that the list in `visibility_variable` leaves; all of them if it is NULL.
int sim_devices(const char *visibility_variable, struct sim_device *devices);
void sim_uuid(const struct sim_device *device, uint8_t uuid[16]);

// One lock guards the machine and the library that is built on it.
void sim_lock(void);
void sim_unlock(void);

// Overhead, such as a context, takes room but stays out of the ledger.
bool sim_charge(const struct sim_device *device, uint64_t bytes, bool is_overhead);
void sim_refund(const struct sim_device *device, uint64_t bytes, bool is_overhead);
// Changes the ledger alone.
void sim_book(const struct sim_device *device, int64_t bytes);
// What the device says is free, and what a request can really get.
uint64_t sim_free_bytes(const struct sim_device *device);
uint64_t sim_room(const struct sim_device *device);
size_t sim_users(const struct sim_device *device, struct sim_user *users, size_t limit);

// Logs the call, and returns the code that GPUSIM_FAIL injects into it, or 0.
int sim_call(const char *name, bool has_context, bool is_capturing);
// The sticky code that GPUSIM_FAULT gives this kernel, or 0.
int sim_fault_of(const char *kernel);
