#include "decoder/util/progress.h"

#include "decoder/util/clock.h"
#include "decoder/util/language.h"

#include <stdio.h>
#include <unistd.h>

static const uint64_t patience = 1000000000;

static struct {
    uint64_t began, total, done;
    bool is_shown;
} progress;

void progress_begin(uint64_t total) {
    progress.began = progress.began ? progress.began : wall_clock();
    progress.total = isatty(STDERR_FILENO) ? total : 0;
    progress.done = 0;
}

void progress_advance(uint64_t done) {
    flockfile(stderr);
    progress.done += done;
    if (progress.total && wall_clock() - progress.began > patience) {
        progress.is_shown = true;
        fprintf(stderr, "\r%s %d%%\033[K", tr("reading"),
                (int)GT_MIN(progress.done * 100 / progress.total, 99U));
    }
    funlockfile(stderr);
}

void progress_end(void) {
    if (progress.is_shown)
        fputs("\r\033[K", stderr);
    progress.is_shown = false;
    progress.total = 0;
}
