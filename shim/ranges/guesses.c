// Lets a simulator say where it had to make something up. These are notes and not events, so they
// outlast the ring, and each place is written once.
#include "shim/file/notes.h"
#include "shim/record/thread.h"

GT_EXPORT void gputrace_v1_guess(const char *kind, const char *subject);

void gputrace_v1_guess(const char *kind, const char *subject) {
    int saved_errno;
    struct gt_thread *thread = gt_enter(false, &saved_errno);
    if (!thread)
        return;
    struct gt_origin origin = GT_ORIGIN();
    GT_INTERN(.kind = GT_NOTE_GUESS, GT_NUMBERS(gt_site(thread, &origin, 0)),
              .texts = {gt_text_of(kind), gt_text_of(subject)});
    gt_leave(thread, saved_errno);
}
