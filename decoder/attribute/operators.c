#include "decoder/attribute/operators.h"

#include <ctype.h>

// A function is named after its operator and its overload: mul_Tensor, sum_dim_IntList.
static const char *without_overload(const char *function) {
    static const char *const overloads[] = {
        "_out",  "_layout", "_dtype", "_device", "_other", "_int",           "_dim",
        "_step", "_start",  "_vec",   "_input",  "_low",   "_memory_format", "_generator"};
    char *name = text("%.*s", (int)strcspn(function, ":"), function);
    name += strspn(name, "_");
    for (char *at = name; (at = strchr(at, '_')); at++) {
        if (isupper((uint8_t)at[1])) {
            *at = 0;
            break;
        }
    }
    for (size_t i = 0; i < GT_COUNT(overloads); i++)
        if (text_matches(text("*%s", overloads[i]), name))
            name[strlen(name) - strlen(overloads[i])] = 0;
    return either(name, NULL);
}

static const char *operator_of_frame(struct attribution *attribution, const struct frame *frame) {
    EACH(rule, matches_of_frame(attribution, frame)->rules)
        if ((*rule)->operator_prefix && text_begins(frame->function, (*rule)->operator_prefix))
            return without_overload(frame->function + strlen((*rule)->operator_prefix));
    return NULL;
}

const char *operator_of_site(struct attribution *attribution, uint64_t site) {
    const char *outermost = index_pointer(&attribution->operators, site);
    if (outermost)
        return either(outermost, NULL);
    EACH(frame, stack_of(attribution->process->trace, site)->frames) {
        if ((*frame)->is_python && !frame_is_plumbing(attribution, *frame))
            break;
        outermost = either(operator_of_frame(attribution, *frame), outermost);
    }
    EACH(scope, stack_of(attribution->process->trace, site)->scopes)
        if (scope->kind == GT_SCOPE_OPERATOR)
            outermost = scope->name;
    index_put(&attribution->operators, site, (uintptr_t)either(outermost, ""));
    return outermost;
}

// Sites and native notes share one row of ids, and so can share the cache.
const char *operator_that_saved(struct attribution *attribution, const struct gt_tensor *tensor) {
    const char *name = index_pointer(&attribution->operators, tensor->saved_by);
    if (!name) {
        const struct frame *frame = function_at(attribution->process->trace, tensor->saved_by);
        name = either(frame ? operator_of_frame(attribution, frame) : NULL, "");
        index_put(&attribution->operators, tensor->saved_by, (uintptr_t)name);
    }
    return either(name, NULL);
}
