#include "decoder/rehearse/family.h"

#include "decoder/util/fail.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEEPEST = 256 };

struct member {
    pid_t pid, parent;
    uint64_t ticks;
};

static bool read_member(pid_t pid, struct member *member) {
    char line[1024] = "";
    snprintf(line, sizeof line, "/proc/%d/stat", pid);
    FILE *file = fopen(line, "re");
    if (!file)
        return false;
    line[fread(line, 1, sizeof line - 1, file)] = 0;
    fclose(file);
    const char *after_name = strrchr(line, ')');
    uint64_t user;
    uint64_t system;
    if (!after_name ||
        sscanf(after_name, ") %*c %d %*d %*d %*d %*d %*u %*u %*u %*u %*u %" SCNu64 " %" SCNu64,
               &member->parent, &user, &system) != 3)
        return false;
    member->pid = pid;
    member->ticks = user + system;
    return true;
}

static bool is_descendant(struct member member) {
    for (int depth = 0; depth < DEEPEST && member.parent != getpid(); depth++)
        if (!read_member(member.parent, &member))
            return false;
    return member.parent == getpid();
}

static uint64_t visit_family(int signal_to_send) {
    uint64_t ticks = 0;
    DIR *processes = opendir("/proc");
    if (!processes)
        fail("cannot list the command's processes in /proc: %s", strerror(errno));
    for (const struct dirent *entry; (entry = readdir(processes));) {
        struct member member;
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (!pid || !read_member(pid, &member) || !is_descendant(member))
            continue;
        ticks += member.ticks;
        if (signal_to_send)
            kill(pid, signal_to_send);
    }
    closedir(processes);
    return ticks;
}

uint64_t family_processor_ticks(void) {
    return visit_family(0);
}

// All stop first, so that none sees another die and reports that as its own failure.
void family_end(void) {
    visit_family(SIGSTOP);
    do
        visit_family(SIGKILL);
    while (wait(NULL) > 0);
}
