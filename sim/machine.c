#include "sim/machine.h"

#include "sim/guess.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RULE_LIMIT = 16, HANG = -1 };

// The shim records that this symbol exists, so that no report passes a simulation off as a GPU.
SIM_EXPORT const int gpusim_is_simulated = 1;

struct process {
    uint32_t pid;
    uint64_t bytes[SIM_DEVICE_LIMIT];
};

struct rule {
    char call[64];
    int code;
    long skip, count;
};

struct rules {
    struct rule items[RULE_LIMIT];
    size_t count;
};

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct process *processes, *own;
static size_t process_count;
static int state_fd = -1, log_fd = -1;
static uint64_t foreign, spill, page_cache;
static uint64_t live[SIM_DEVICE_LIMIT], peak[SIM_DEVICE_LIMIT];
static struct rules process_rules;
static __thread struct rules *thread_rules;

void sim_lock(void) {
    pthread_mutex_lock(&lock);
}

void sim_unlock(void) {
    pthread_mutex_unlock(&lock);
}

static int all_devices(struct sim_device *devices) {
    const char *text = getenv("GPUSIM_DEVICES");
    if (!text)
        text = "Simulated GPU,16G,86";
    int count = 0;
    for (; *text && count < SIM_DEVICE_LIMIT; count++) {
        struct sim_device *device = &devices[count];
        char size[32] = "16G";
        char architecture[16] = "86";
        char multiprocessors[16] = "64";
        *device = (struct sim_device){.physical = count};
        sscanf(text, "%63[^,;],%31[^,;],%15[0-9],%15[0-9]", device->name, size, architecture,
               multiprocessors);
        device->multiprocessors = (int)sim_parse_size(multiprocessors);
        device->total = sim_parse_size(size);
        device->architecture = (int)sim_parse_size(architecture);
        text += strcspn(text, ";");
        text += *text == ';';
    }
    return count;
}

int sim_devices(const char *visibility_variable, struct sim_device *devices) {
    struct sim_device all[SIM_DEVICE_LIMIT];
    const char *list = visibility_variable ? getenv(visibility_variable) : NULL;
    int present = all_devices(list ? all : devices);
    int count = 0;
    for (char *end; list && count < SIM_DEVICE_LIMIT; list = end + (*end == ',')) {
        long index = strtol(list, &end, 10);
        if (end == list || index < 0 || index >= present)
            return count;
        devices[count++] = all[index];
    }
    return list ? count : present;
}

void sim_uuid(const struct sim_device *device, uint8_t uuid[16]) {
    memset(uuid, 0x51, 16);
    uuid[15] = (uint8_t)device->physical;
}

static bool is_alive(const struct process *process) {
    return process == own || (process->pid && kill((pid_t)process->pid, 0) == 0);
}

// With GPUSIM_STATE, processes share the devices through that file.
static void map_state(void) {
    const char *path = getenv("GPUSIM_STATE");
    size_t size = SIM_PROCESS_LIMIT * sizeof *processes;
    state_fd = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (path && (state_fd < 0 || ftruncate(state_fd, (off_t)size) != 0)) {
        perror("gpusim: GPUSIM_STATE");
        abort();
    }
    processes = mmap(NULL, size, PROT_READ | PROT_WRITE,
                     path ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, state_fd, 0);
    process_count = path ? SIM_PROCESS_LIMIT : 1;
    foreign = sim_setting("GPUSIM_FOREIGN", 0);
    // Under WSL one request for 30 GiB succeeds on a 16 GiB card, which then has 0 bytes free, and
    // a second one fails: https://github.com/microsoft/WSL/issues/11050
    spill = sim_setting("GPUSIM_SPILL", sim_machine() == SIM_WSL ? 16ULL << 30 : 0);
    // Where the device's memory is the host's, the page cache counts as used, although a request
    // takes it back (vLLM's utils/mem_utils.py).
    page_cache = sim_machine() == SIM_UNIFIED ? sim_setting("GPUSIM_PAGE_CACHE", 0) : 0;
}

static void lock_state(int operation) {
    if (!processes)
        map_state();
    if (state_fd >= 0)
        flock(state_fd, operation);
}

static uint64_t used_bytes(const struct sim_device *device) {
    if (!processes)
        map_state();
    uint64_t used = foreign;
    for (const struct process *process = processes; process < processes + process_count; process++)
        if (process->bytes[device->physical] && is_alive(process))
            used += process->bytes[device->physical];
    return used;
}

uint64_t sim_free_bytes(const struct sim_device *device) {
    uint64_t used = used_bytes(device);
    return used + page_cache < device->total ? device->total - used - page_cache : 0;
}

uint64_t sim_room(const struct sim_device *device) {
    uint64_t used = used_bytes(device);
    return used < device->total + spill ? device->total + spill - used : 0;
}

void sim_book(const struct sim_device *device, int64_t bytes) {
    if ((live[device->physical] += (uint64_t)bytes) > peak[device->physical])
        peak[device->physical] = live[device->physical];
}

bool sim_charge(const struct sim_device *device, uint64_t bytes, bool is_overhead) {
    lock_state(LOCK_EX);
    for (size_t i = 0; !own && i < process_count; i++)
        if (!is_alive(&processes[i]))
            *(own = &processes[i]) = (struct process){.pid = (uint32_t)getpid()};
    bool fits = own && bytes <= sim_room(device);
    if (fits)
        own->bytes[device->physical] += bytes;
    lock_state(LOCK_UN);
    if (fits && spill && sim_room(device) < spill && sim_machine() != SIM_WSL)
        sim_guess("overdraft", "");
    if (fits && !is_overhead)
        sim_book(device, (int64_t)bytes);
    return fits;
}

void sim_refund(const struct sim_device *device, uint64_t bytes, bool is_overhead) {
    // In a forked child, what it inherited is charged to its parent.
    if (own && own->bytes[device->physical] >= bytes)
        own->bytes[device->physical] -= bytes;
    if (!is_overhead)
        sim_book(device, -(int64_t)bytes);
}

size_t sim_users(const struct sim_device *device, struct sim_user *users, size_t limit) {
    if (!processes)
        map_state();
    size_t count = 0;
    if (foreign && limit)
        users[count++] = (struct sim_user){SIM_FOREIGN_PID, foreign};
    for (size_t i = 0; i < process_count && count < limit; i++)
        if (processes[i].bytes[device->physical] && is_alive(&processes[i]))
            users[count++] =
                (struct sim_user){processes[i].pid, processes[i].bytes[device->physical]};
    return count;
}

static void parse_rules(const char *text, struct rules *parsed) {
    for (parsed->count = 0; text && *text && parsed->count < RULE_LIMIT; parsed->count++) {
        struct rule *rule = &parsed->items[parsed->count];
        size_t length = strcspn(text, ":,");
        char *end = (char *)text + length;
        snprintf(rule->call, sizeof rule->call, "%.*s", (int)length, text);
        rule->code =
            strncmp(end, ":hang", 5) == 0 ? HANG : (int)strtol(end + (*end == ':'), &end, 10);
        rule->skip = *end == ':' && rule->code != HANG ? strtol(end + 1, &end, 10) : 0;
        rule->count = *end == ':' && rule->code != HANG ? strtol(end + 1, &end, 10) : INT32_MAX;
        text = end + strcspn(end, ",");
        text += *text == ',';
    }
}

// Until it passes NULL, the thread obeys `text` in place of GPUSIM_FAIL, whose counts stand still.
SIM_EXPORT void gpusim_fail_on_this_thread(const char *text) {
    free(thread_rules);
    thread_rules = text ? malloc(sizeof *thread_rules) : NULL;
    if (thread_rules)
        parse_rules(text, thread_rules);
}

static void unlock_in_child(void) {
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    own = NULL;
}

__attribute__((constructor)) static void configure(void) {
    parse_rules(getenv("GPUSIM_FAIL"), &process_rules);
    const char *log = getenv("GPUSIM_LOG");
    if (log)
        log_fd = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    pthread_atfork(sim_lock, sim_unlock, unlock_in_child);
}

int sim_call(const char *name, bool has_context, bool is_capturing) {
    if (log_fd >= 0)
        dprintf(log_fd, "%s %d %d\n", name, has_context, is_capturing);
    struct rules *rules = thread_rules ? thread_rules : &process_rules;
    for (struct rule *rule = rules->items; rule < rules->items + rules->count; rule++) {
        size_t length = strlen(rule->call);
        if (strncmp(name, rule->call, length) != 0 || (name[length] && name[length] != '_'))
            continue;
        while (rule->code == HANG)
            pause();
        if (__atomic_fetch_sub(&rule->skip, 1, __ATOMIC_RELAXED) <= 0 &&
            __atomic_fetch_sub(&rule->count, 1, __ATOMIC_RELAXED) > 0)
            return rule->code;
    }
    return 0;
}

int sim_fault_of(const char *kernel) {
    struct rules faults;
    parse_rules(getenv("GPUSIM_FAULT"), &faults);
    for (size_t i = 0; i < faults.count; i++)
        if (strstr(kernel, faults.items[i].call))
            return faults.items[i].code;
    return 0;
}

__attribute__((destructor)) static void write_ledger(void) {
    const char *path = getenv("GPUSIM_LEDGER");
    FILE *file = path && own ? fopen(path, "we") : NULL;
    for (int device = 0; file && device < SIM_DEVICE_LIMIT; device++)
        if (peak[device])
            fprintf(file, "%d %" PRIu64 " %" PRIu64 "\n", device, live[device], peak[device]);
    if (file)
        fclose(file);
}
