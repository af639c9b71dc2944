#include "decoder/rehearse/sandbox.h"

#include "decoder/util/fail.h"
#include "format/layout.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROBLEM_SIZE = 512 };

const char *failed_to(const char *step) {
    return text("cannot %s: %s", step, strerror(errno));
}

const char *scratch_create(void) {
    const char *parent = either(getenv("TMPDIR"), "/tmp");
    char *path = text("%s/gputrace.scratch-XXXXXX", parent);
    char resolved[PATH_MAX];
    if (!mkdtemp(path) || !realpath(path, resolved))
        fail("cannot create a scratch folder in %s: %s; set TMPDIR", parent, strerror(errno));
    return text("%s", resolved);
}

void scratch_remove(const char *scratch) {
    FTS *tree = fts_open((char *[]){text("%s", scratch), NULL}, FTS_PHYSICAL | FTS_XDEV, NULL);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_D) // an overlay leaves folders that allow nothing
            chmod(entry->fts_accpath, 0700);
        else
            remove(entry->fts_accpath);
    }
    if (tree)
        fts_close(tree);
}

const char *sandbox_enter(const struct sandbox *sandbox) {
    if (sandbox->kind == SANDBOX_NONE)
        return NULL;
    return sandbox->kind == SANDBOX_OVERLAY ? enter_overlay(sandbox) : enter_landlock(sandbox);
}

// In a child, since there is no way back from half of it.
static const char *problem_with(struct sandbox sandbox) {
    char *problem =
        mmap(NULL, PROBLEM_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require_memory(problem != MAP_FAILED);
    snprintf(problem, PROBLEM_SIZE, "the attempt was killed");
    sandbox.scratch = scratch_create();
    pid_t child = fork();
    if (child == 0) {
        snprintf(problem, PROBLEM_SIZE, "%s", either(sandbox_enter(&sandbox), ""));
        _exit(0);
    }
    if (child < 0)
        fail("cannot start a process: %s", strerror(errno));
    waitpid(child, NULL, 0);
    scratch_remove(sandbox.scratch);
    return either(problem, NULL);
}

static bool is_of_a_run(const char *name) {
    return text_matches("*" GT_FILE_SUFFIX "*", name) || text_matches("*" GT_STATUS_SUFFIX, name) ||
           text_is(name, GT_REFUSAL_FILE);
}

static void require_only_runs(const char *folder) {
    FTS *tree = fts_open((char *[]){text("%s", folder), NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));)
        if (entry->fts_info == FTS_F && !is_of_a_run(entry->fts_name))
            fail("a rehearsal really writes to its run folder, and could spoil %s there; give -o "
                 "a new folder",
                 text_clean(entry->fts_path, entry->fts_pathlen));
    if (tree)
        fts_close(tree);
}

enum sandbox_kind sandbox_choose(struct sandbox wanted) {
    require_only_runs(wanted.run_folder);
    wanted.kind = SANDBOX_OVERLAY;
    const char *with_overlay = problem_with(wanted);
    if (!with_overlay)
        return SANDBOX_OVERLAY;
    wanted.kind = SANDBOX_LANDLOCK;
    const char *with_landlock = problem_with(wanted);
    if (!with_landlock)
        return SANDBOX_LANDLOCK;
    fail("a rehearsal computes rubbish, and this machine has no way to keep that from your files "
         "(overlay: %s; Landlock: %s). If the command writes and sends nothing that matters, add "
         "--no-sandbox",
         with_overlay, with_landlock);
}
