#include "decoder/explain/rehearsal_hint.h"

#include "decoder/attribute/card.h"
#include "decoder/names/labels.h"
#include "format/facts.h"

enum { LONGEST_COMMAND = 64 };

// A worker's command is not what the user typed, and a trace does not keep where words were quoted.
static const char *command_of(const struct diagnosis *diagnosis) {
    const struct trace *trace = diagnosis->verdict->subject->trace;
    const char *command = either(fact(trace, GT_FACT_COMMAND), "");
    const char *program_end = command + strcspn(command, " ");
    if (*command == '/' &&
        text_begins(base_name(text("%.*s", (int)(program_end - command), command)), "python"))
        command = text("python%s", program_end);
    bool is_plain =
        *command && !command[strspn(command, "abcdefghijklmnopqrstuvwxyz"
                                             "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _-./=:,+")];
    bool is_users = diagnosis->subjects.count == 1 && trace->rank < 0;
    return is_plain && is_users && strlen(command) <= LONGEST_COMMAND ? command : "COMMAND";
}

static size_t cards_of(const struct diagnosis *diagnosis) {
    uint64_t most = 1;
    EACH(subject, diagnosis->subjects) {
        EACH_DEVICE(totals, subject->process) {
            int index = device_of(subject->trace, (unsigned)totals->device).index;
            most = GT_MAX(most, totals->allocations ? (uint64_t)(index + 1) : 0);
        }
    }
    return most;
}

const char *rehearsal_hint(const struct diagnosis *diagnosis) {
    const struct verdict *verdict = diagnosis->verdict;
    uint64_t capacity = verdict->evidence->memory.capacity;
    if (verdict->kind != VERDICT_OUT_OF_MEMORY || !verdict->holders || !capacity ||
        !verdict->evidence->memory.device.own || trace_is_snapshot(verdict->subject->trace))
        return NULL;
    struct device device = device_of(verdict->subject->trace, verdict->device);
    const char *card =
        card_like(device.name, capacity, vendor_id(device.vendor) == GT_VENDOR_ASCEND);
    if (!card)
        return NULL;
    size_t cards = cards_of(diagnosis);
    return text("gputrace fit --gpu %s%s -- %s", cards > 1 ? text("%zux", cards) : "", card,
                command_of(diagnosis));
}
