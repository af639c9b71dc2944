#include "decoder/attribute/user_frame.h"

#include "decoder/util/functions.h"

enum { MANY_CALLERS = 3 };

static const char *class_of_frame(const struct frame *frame) {
    return frame->function ? class_of(frame->function) : NULL;
}

const char *owner_of(const struct frame *frame) {
    const char *class_name = class_of_frame(frame);
    return class_name ? class_name : frame_name(frame);
}

// The first frame from `at` on that is neither plumbing nor a method of `skipped`.
static size_t next_user_frame(struct attribution *attribution, const struct stack *stack, size_t at,
                              const char *skipped) {
    while (at < stack->frames.count &&
           (frame_is_plumbing(attribution, stack->frames.items[at]) ||
            (skipped && text_is(owner_of(stack->frames.items[at]), skipped))))
        at++;
    return at;
}

// A static runtime's insides have any names, or none. They end at its API function.
static size_t past_the_runtime(struct attribution *attribution, const struct stack *stack) {
    enum { DEEPEST = 16 };
    size_t past = 0;
    for (size_t i = 0; i < GT_MIN(stack->frames.count, (size_t)DEEPEST); i++) {
        const struct frame *frame = stack->frames.items[i];
        const struct matches *matches = matches_of_frame(attribution, frame);
        if (matches->is_entry && matches->is_plumbing && !frame->is_python)
            past = i + 1;
    }
    return past;
}

// Those for whom one class or function makes GPU calls.
struct callers {
    texts classes, functions;
    bool is_likely; // it is in a header, or it reports to gputrace as a pool
};

static void note_caller(struct attribution *attribution, const struct stack *stack) {
    size_t first = past_the_runtime(attribution, stack);
    if (first == stack->frames.count || frame_is_plumbing(attribution, stack->frames.items[first]))
        return;
    const struct frame *frame = stack->frames.items[first];
    const char *name = owner_of(frame);
    size_t outer = next_user_frame(attribution, stack, first, name);
    if (outer == stack->frames.count || !stack->frames.items[outer]->function)
        return;
    struct callers *callers = index_pointer(attribution->wrappers, text_key(name));
    if (!callers) {
        callers = NEW(struct callers);
        callers->is_likely =
            text_matches("*.h", frame->file) ||
            (first && text_begins(stack->frames.items[first - 1]->function, "gputrace_pool_"));
        index_put(attribution->wrappers, text_key(name), (uintptr_t)callers);
    }
    const struct frame *caller = stack->frames.items[outer];
    texts *known = class_of_frame(caller) ? &callers->classes : &callers->functions;
    bool are_both_plain = !class_of_frame(frame) && !frame->is_python;
    if (known->count < MANY_CALLERS && (known == &callers->classes || are_both_plain))
        texts_add(known, owner_of(caller));
}

// A program's own pool or checked malloc can have any name. It shows by its place: it makes the
// call itself, for several others. Two functions are too few, since a loader may be called twice.
static bool is_wrapper(struct attribution *attribution, const char *name) {
    if (!attribution->wrappers) {
        attribution->wrappers = NEW(struct index);
        const struct gt_accounts *accounts = accounts_of(attribution->process);
        for (size_t i = 0; i < accounts->count; i++) {
            const struct gt_account *account = &accounts->items[i];
            if ((gt_kind_is_device(account->key.kind) && !account->hosts_tensors) ||
                account->key.kind == GT_MEMORY_TENSOR)
                note_caller(attribution, stack_of(attribution->process->trace, account->key.site));
        }
        EACH(failure, attribution->process->failures)
            if (gt_event_requests_memory(&(*failure)->last))
                note_caller(attribution,
                            stack_of(attribution->process->trace, (*failure)->last.site));
    }
    const struct callers *callers = index_pointer(attribution->wrappers, text_key(name));
    return callers && (callers->classes.count > 1 ||
                       callers->functions.count >= (callers->is_likely ? 2 : MANY_CALLERS));
}

const struct frame *first_user_frame(struct attribution *attribution, const struct stack *stack) {
    size_t first = past_the_runtime(attribution, stack);
    size_t at = next_user_frame(attribution, stack, first, NULL);
    if (at == stack->frames.count)
        return NULL;
    if (at == first && is_wrapper(attribution, owner_of(stack->frames.items[at]))) {
        size_t outer = next_user_frame(attribution, stack, at, owner_of(stack->frames.items[at]));
        if (outer < stack->frames.count)
            at = outer;
    }
    return stack->frames.items[at];
}
