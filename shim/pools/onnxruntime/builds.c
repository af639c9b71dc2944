#include "shim/pools/onnxruntime/builds.h"

#include "shim/base/safe_read.h"
#include "shim/base/slots.h"

#include <string.h>

static const char arena[] = "N11onnxruntime19StreamAwareBFCArenaE";

// tools/setup.sh installs the releases that these lines name, and tests/frameworks runs each.
static const struct gt_arena_build builds[] = {
    {"a83fc4d58c", "N11onnxruntime16StreamAwareArenaE", 8}, // release 1.23.2
    {"2d924974ef", arena, 8},                               // release 1.24.4
    {"8a77e45942", arena, 8},                               // release 1.25.1
    {"8c546c37b4", arena, 8},                               // release 1.26.0
    {"8f0278c77b", arena, 8},                               // release 1.27.0
    {"0368187f84", arena, 9},                               // release 1.28.0
    {"2e2543fbe9", arena, 9},                               // release 1.29.0
    {"f2c39fe2f", arena, 9},                                // release 1.30.0
    {"6af1a932e", arena, 9},                                // release 1.31.1
    {"adf4e9713", arena, 9},                                // release 1.32.0
};

const struct gt_arena_build *gt_arena_build_of(const struct gt_loaded *library) {
    static const char lead[] = "git-commit-id=";
    char commit[16];
    uintptr_t found = gt_find_constant(library, lead, strlen(lead));
    if (!found || !gt_safe_read_text(found + strlen(lead), commit, sizeof commit))
        return NULL;
    commit[strcspn(commit, ",")] = 0;
    for (size_t i = 0; i < GT_COUNT(builds); i++)
        if (strcmp(builds[i].commit, commit) == 0)
            return &builds[i];
    return NULL;
}
