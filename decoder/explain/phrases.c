#include "decoder/explain/phrases.h"

#include "decoder/names/exceptions.h"
#include "decoder/names/labels.h"

#include <inttypes.h>

const char *place_text(const char *place) {
    return place ? place : tr("an unknown place");
}

static const char *crash_text(const struct ending_evidence *ending) {
    const char *what = signal_text(ending->signal.number);
    const char *place = ending->signal.place;
    if (ending->signal.has_address)
        what = say("%s at address %s", what, text("0x%" PRIx64, ending->signal.address));
    if (!place)
        return what;
    if (ending->signal.python_line)
        place = say("%s, called from %s", place, ending->signal.python_line);
    return say("%s in %s", what, place);
}

const char *ending_text(const struct ending_evidence *ending) {
    if (ending->signal.is_crash)
        return crash_text(ending);
    switch (ending->end) {
    case END_SIGNAL:
        return signal_text(ending->signal.number);
    case END_EXIT:
        return ending->was_replaced ? tr("replaced by exec")
                                    : say("exit code %d", ending->exit_code);
    case END_RUNNING:
        return tr("still running");
    case END_SNAPSHOT:
        return tr("until the snapshot");
    default:
        return tr("killed");
    }
}

const char *status_text(const struct run_status *status) {
    return status->signal ? signal_text(status->signal) : say("exit code %d", status->exit_code);
}

const char *last_words_text(const struct exception_evidence *exception) {
    enum { WIDTH = 240 };
    return exception_excerpt(exception->telling.whole, exception->telling.at, WIDTH);
}

static const char *other_user_name(const struct other_user *user) {
    if (!user->is_of_this_run)
        return text("pid %" PRIu64, user->pid);
    return say("pid %u (%s of this run)", (unsigned)user->pid,
               user->rank >= 0 ? text("rank %" PRId64, user->rank) : tr("a process"));
}

const char *other_users_text(const struct device_account *account, size_t limit) {
    texts users = {0};
    EACH(user, account->other_users)
        PUSH(users, text("%s: %s", other_user_name(user), text_bytes(user->bytes)));
    return text_join(users, "; ", limit);
}

const char *open_call_text(const struct open_call *call) {
    return call->place ? say("%s in %s", call->call, call->place) : call->call;
}

const char *waiting_text(const struct open_call *call) {
    return say("%s has been inside %s for %s.", call->process, open_call_text(call),
               text_duration(call->waited));
}

const char *late_list_text(enum gt_vendor_id vendor, const char *list) {
    return say(
        "The program set %s=\"%s\" too late: the driver reads it once, and had already started.",
        gt_vendor_terms[vendor].visible_variable, list);
}
