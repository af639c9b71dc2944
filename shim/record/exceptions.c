#include "shim/record/exceptions.h"

#include "base/secrets.h"
#include "shim/base/safe_read.h"
#include "shim/base/settings.h"
#include "shim/file/notes.h"
#include "shim/native/terminate.h"
#include "shim/python/exceptions.h"
#include "shim/python/objects.h"
#include "shim/record/part.h"
#include "shim/record/thread.h"
#include "shim/record/visible.h"

#include <stdio.h>
#include <string.h>

enum { TYPE_SIZE = 128, CAUSES_KEPT = 4, CAUSES_FOLLOWED = 64 };
// A server may print tracebacks for months, so after a while they are kept short.
enum { WHOLE_SIZE = 16 << 10, SHORT_SIZE = 1 << 10, BYTES_OF_WHOLE_MESSAGES = 1 << 20 };

// Static, since the thread's stack may be small or nearly used up. The notes lock guards them.
static char message[WHOLE_SIZE], clean[WHOLE_SIZE];
static size_t bytes_noted;

// Between words if there is a space, so that a path or a character stays in one piece.
static size_t start_of_last_piece(const char *text, size_t length) {
    if (length <= GT_NOTE_TEXT_MAX)
        return 0;
    size_t start = length - GT_NOTE_TEXT_MAX;
    const char *space = memchr(text + start, ' ', GT_NOTE_TEXT_MAX / 2);
    while (!space && (text[start] & 0xc0) == 0x80 && start + 1 < length)
        start++;
    return space ? (size_t)(space - text) : start;
}

// Each note names the one that follows it, so the last piece comes first.
static uint32_t note_exception(const char *type, uint32_t cause) {
    gt_copy_without_secrets(message, strlen(message), clean, sizeof clean);
    uint32_t next = cause;
    size_t length = strlen(clean);
    bytes_noted += length;
    do {
        size_t start = start_of_last_piece(clean, length);
        struct gt_text piece = {.data = clean + start, .size = length - start};
        next = GT_INTERN(.kind = GT_NOTE_TEXT, GT_NUMBERS(next),
                         .texts = {gt_text_of(start ? "" : type), piece});
        length = start;
    } while (length);
    return next;
}

static bool tells_of_memory(const char *type) {
    return strstr(type, "OutOfMemory") || strcasestr(message, "out of memory") ||
           strstr(message, "ALLOC_FAILED");
}

static void find_keepers(struct gt_thread *thread, uintptr_t exception) {
    if (!gt_settings()->keepers)
        return;
    enum gt_urgency before = gt_notes_set_urgency(exception ? GT_URGENCY_ENDING : GT_URGENCY_NONE);
    GT_TELL_PARTS(find_keepers, thread, exception);
    gt_notes_set_urgency(before);
}

// Of a long chain, the outermost exceptions and the very first are kept.
static uint32_t note_chain(uintptr_t exception, bool is_uncaught, bool *is_of_memory) {
    uintptr_t chain[CAUSES_KEPT] = {exception};
    size_t count = 1;
    for (int depth = 0; depth < CAUSES_FOLLOWED && (exception = gt_python_cause_of(exception)) &&
                        exception != chain[0];
         depth++) {
        count = GT_MIN(count + 1, (size_t)CAUSES_KEPT);
        chain[count - 1] = exception;
    }
    size_t size = is_uncaught || bytes_noted < BYTES_OF_WHOLE_MESSAGES ? WHOLE_SIZE : SHORT_SIZE;
    uint32_t note = 0;
    while (count-- > 0) {
        char type[TYPE_SIZE] = "?";
        gt_python_type_name(gt_safe_word(chain[count] + GT_PY_TYPE), type, sizeof type);
        gt_python_message_of(chain[count], message, size);
        *is_of_memory |= tells_of_memory(type);
        note = note_exception(type, note);
    }
    return note;
}

// A forked worker may fail before its first GPU call, so an exception can begin a trace.
static void record_python_exception(uintptr_t exception, bool is_uncaught) {
    int saved_errno;
    struct gt_thread *thread = gt_enter(true, &saved_errno);
    if (!thread)
        return;
    gt_visible_lists_compare();
    gt_notes_lock();
    enum gt_urgency before =
        gt_notes_set_urgency(is_uncaught ? GT_URGENCY_ENDING : GT_URGENCY_FAILURE);
    struct gt_python_stack *stack = &thread->stack.python;
    gt_python_traceback_of(exception, stack);
    uint32_t site = stack->count ? GT_INTERN(.kind = GT_NOTE_SITE,
                                             GT_NUMBERS(0, gt_python_intern(stack, SIZE_MAX, 0)))
                                 : 0;
    bool is_of_memory = false;
    uint32_t text = note_chain(exception, is_uncaught, &is_of_memory);
    gt_notes_set_urgency(before);
    gt_notes_unlock();
    GT_EMIT(thread, .op = GT_OP_EXCEPTION, .site = site, .object = text, .extra = is_uncaught,
            .device = GT_DEVICE_UNKNOWN);
    if (is_uncaught && is_of_memory && !gt_python_is_interactive())
        find_keepers(thread, exception);
    gt_leave(thread, saved_errno);
}

void gt_record_keepers(void) {
    int saved_errno;
    struct gt_thread *thread = gt_enter(false, &saved_errno);
    if (!thread)
        return;
    if (gt_python_own_frame())
        find_keepers(thread, 0);
    gt_leave(thread, saved_errno);
}

// It has no stack of its own, since the abort that follows has the same.
static void record_cxx_exception(const char *type, const char *what) {
    int saved_errno;
    struct gt_thread *thread = gt_enter(false, &saved_errno);
    if (!thread)
        return;
    if (gt_notes_try_lock()) {
        snprintf(message, sizeof message, "%s", what);
        uint32_t text = note_exception(type, 0);
        gt_notes_unlock();
        GT_EMIT(thread, .op = GT_OP_EXCEPTION, .object = text, .extra = true,
                .device = GT_DEVICE_UNKNOWN);
    }
    gt_leave(thread, saved_errno);
}

void gt_watch_python_exceptions(void) {
    gt_python_watch_exceptions(record_python_exception);
}

void gt_watch_cxx_exceptions(void) {
    gt_terminate_watch(record_cxx_exception);
}
