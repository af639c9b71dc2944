#include "shim/base/settings.h"

#include "base/size.h"
#include "format/layout.h"
#include "shim/base/libc.h"
#include "shim/base/loader.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    RING_DEFAULT = 64 << 20,
    SMALLEST_SIZE = 1 << 10,
    EXPORTED_VARIABLES = 4, // the folder, the start, and the two injection paths
    SECONDS_A_DAY = 24 * 60 * 60,
};
static const uint64_t disk_limit_default = 8ULL << 30;

static struct gt_settings settings;

const char *gt_environment(const char *name) {
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

static const char *setting(const char *name) {
    const char *value = gt_environment(name);
    return value && *value ? value : NULL;
}

static void complain(const char *name, const char *value, const char *expected) {
    size_t used = strlen(settings.complaint);
    snprintf(settings.complaint + used, sizeof settings.complaint - used,
             "%s%s=%.60s is not %s; the default is used", used ? ". " : "", name, value, expected);
}

static uint64_t size_setting(const char *name, uint64_t fallback) {
    const char *value = setting(name);
    if (!value)
        return fallback;
    uint64_t bytes;
    if (gt_parse_size(value, &bytes) && bytes >= SMALLEST_SIZE)
        return bytes;
    complain(name, value, "a size of 1K or more, such as 64M");
    return fallback;
}

static bool switch_setting(const char *name, bool fallback) {
    static const struct {
        const char *off, *on;
    } spellings[] = {{"0", "1"}, {"no", "yes"}, {"off", "on"}, {"false", "true"}};
    const char *value = setting(name);
    if (!value)
        return fallback;
    for (size_t i = 0; i < GT_COUNT(spellings); i++) {
        if (strcasecmp(value, spellings[i].off) == 0)
            return false;
        if (strcasecmp(value, spellings[i].on) == 0)
            return true;
    }
    complain(name, value, "0 or 1");
    return fallback;
}

static enum gt_unwinder unwinder_setting(const char *name) {
    const char *value = setting(name);
    if (!value)
        return GT_UNWINDER_OWN;
    for (size_t i = 0; i < GT_COUNT(gt_unwinder_names); i++)
        if (strcasecmp(value, gt_unwinder_names[i]) == 0)
            return (enum gt_unwinder)i;
    complain(name, value, "own or libunwind");
    return GT_UNWINDER_OWN;
}

// Moves `environ` to memory of our own, with room for all that is exported.
static bool make_room_in_environment(void) {
    static char **copy;
    if (copy && environ == copy)
        return true;
    size_t count = 0;
    while (environ && environ[count])
        count++;
    copy = gt_pages((count + EXPORTED_VARIABLES + 1) * sizeof *copy);
    if (!copy)
        return false;
    for (size_t i = 0; i < count; i++)
        copy[i] = environ[i];
    environ = copy;
    return true;
}

// Edits `environ` directly: setenv would call malloc, or bash's own setenv, before either is ready.
static void export_variable(const char *name, const char *value) {
    size_t prefix_length = strlen(name) + strlen("=");
    size_t size = prefix_length + strlen(value) + 1;
    char *entry = gt_permanent(size);
    if (!entry || !make_room_in_environment())
        return;
    snprintf(entry, size, "%s=%s", name, value);
    // It takes the place of an entry with its name, or else of the NULL that ends the list.
    char **place = environ;
    while (*place && strncmp(*place, entry, prefix_length) != 0)
        place++;
    *place = entry;
}

struct date {
    unsigned year, month, day; // each counted from 1
};

static unsigned days_in_month(unsigned year, unsigned month) {
    static const unsigned char lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month == 2 && is_leap_year ? 29 : lengths[month - 1];
}

// In UTC, and by hand: even gmtime would fix the program's time zone before it has chosen one.
static struct date date_of(unsigned days_since_1970) {
    struct date date = {.year = 1970, .month = 1, .day = 1 + days_since_1970};
    while (date.day > days_in_month(date.year, date.month)) {
        date.day -= days_in_month(date.year, date.month);
        if (++date.month > 12) {
            date.month = 1;
            date.year++;
        }
    }
    return date;
}

static void format_run_name(char *out, size_t size) {
    uint64_t seconds = gt_clock(CLOCK_REALTIME) / 1000000000U;
    struct date date = date_of((unsigned)(seconds / SECONDS_A_DAY));
    unsigned second = (unsigned)(seconds % SECONDS_A_DAY);
    snprintf(out, size, GT_RUN_PREFIX "%04u%02u%02u-%02u%02u%02u-%d", date.year, date.month,
             date.day, second / 3600, second / 60 % 60, second % 60, getpid());
}

// The folder is made absolute and exported, so that a child that changes folder joins this run.
static void choose_folder(void) {
    const char *temporary = setting("TMPDIR");
    snprintf(settings.temporary_folder, PATH_MAX, "%s",
             temporary && temporary[0] == '/' ? temporary : "/tmp");
    const char *given = setting("GPUTRACE_DIR");
    if (given && given[0] == '/') {
        snprintf(settings.folder, PATH_MAX, "%s", given);
        return;
    }

    bool is_under_working_folder =
        getcwd(settings.folder, PATH_MAX) && (given || access(".", W_OK) == 0);
    if (!is_under_working_folder)
        memcpy(settings.folder, settings.temporary_folder, PATH_MAX);
    char name[64];
    format_run_name(name, sizeof name);
    bool is_root = strcmp(settings.folder, "/") == 0;
    size_t length = is_root ? 0 : strlen(settings.folder);
    snprintf(settings.folder + length, PATH_MAX - length, "/%s", given ? given : name);
    export_variable("GPUTRACE_DIR", settings.folder);
}

// A folder that is given may serve many starts of a service.
static void export_start(void) {
    char id[48];
    uint64_t now = gt_clock(CLOCK_REALTIME);
    snprintf(id, sizeof id, "%" PRIu64 "-%d", now, getpid());
    if (!setting("GPUTRACE_START"))
        export_variable("GPUTRACE_START", id);
    // An id that was given need not begin with a time.
    uint64_t named = 0;
    for (const char *digit = setting("GPUTRACE_START"); digit && *digit >= '0' && *digit <= '9';
         digit++)
        named = named * 10 + (uint64_t)(*digit - '0');
    settings.start_time = named > now / 2 && named < now ? named : now;
}

static void export_injection_variables(void) {
    static const char *const names[] = {"NVTX_INJECTION64_PATH", "MSTX_INJECTION_PATH"};
    struct gt_loaded shim;
    for (size_t i = 0; i < GT_COUNT(names); i++)
        if (!gt_environment(names[i]) && gt_loaded_at((uintptr_t)&__ehdr_start, &shim))
            export_variable(names[i], shim.path);
}

static void read_settings(void) {
    settings.ring_size = size_setting("GPUTRACE_RING_SIZE", RING_DEFAULT);
    settings.disk_limit = size_setting("GPUTRACE_DISK_LIMIT", disk_limit_default);
    settings.unwinder = unwinder_setting("GPUTRACE_UNWINDER");
    settings.quiet = switch_setting("GPUTRACE_QUIET", false);
    settings.launch_stacks = switch_setting("GPUTRACE_LAUNCH_STACKS", false);
    settings.python = switch_setting("GPUTRACE_PYTHON", true);
    settings.keepers = switch_setting("GPUTRACE_KEEPERS", true);
    settings.swaps_slots = switch_setting("GPUTRACE_HIDDEN_POOLS", true);
    settings.signals = switch_setting("GPUTRACE_SIGNALS", true);
    settings.makes_room = switch_setting("GPUTRACE_MAKE_ROOM", false);
    choose_folder();
    export_start();
    if (switch_setting("GPUTRACE_RANGES", true))
        export_injection_variables();
}

const struct gt_settings *gt_settings(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &settings;
}
