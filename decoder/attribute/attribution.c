#include "decoder/attribute/attribution.h"

#include "decoder/attribute/traits.h"

struct attribution *attribution_create(struct process *process, rule_files files) {
    struct traits traits = traits_of(process);
    struct attribution *attribution = NEW(struct attribution);
    attribution->process = process;
    attribution->is_overdrawn = has_guess(process->trace, "overdraft");
    attribution->rules = rules_in_force(files, &traits);
    return attribution;
}

// Among rules of one priority the last decides, so that a file can follow a rule with exceptions.
static bool overrules(const struct rule *rule, const struct rule *deciding) {
    return !deciding || rule->priority >= deciding->priority;
}

static void conclude(struct matches *matches) {
    const struct rule *on_plumbing = NULL;
    const struct rule *on_naming = NULL;
    EACH(rule, matches->rules) {
        if ((*rule)->plumbing && overrules(*rule, on_plumbing))
            on_plumbing = *rule;
        if ((*rule)->naming && overrules(*rule, on_naming))
            on_naming = *rule;
        matches->is_entry |= (*rule)->is_entry;
    }
    if (on_plumbing)
        matches->is_plumbing = on_plumbing->plumbing == YES;
    if (on_naming)
        matches->naming = on_naming->naming;
}

const struct matches *matches_of_frame(struct attribution *attribution, const struct frame *frame) {
    struct matches *matches = index_pointer(&attribution->frame_matches, (uintptr_t)frame);
    if (matches)
        return matches;
    matches = NEW(struct matches);
    matches->is_plumbing = frame->is_interpreter || frame->is_compiled;
    EACH(rule, attribution->rules.rules)
        if (rule_matches_frame(*rule, frame))
            PUSH(matches->rules, *rule);
    conclude(matches);
    index_put(&attribution->frame_matches, (uintptr_t)frame, (uintptr_t)matches);
    return matches;
}

const struct matches *matches_of_scope(struct attribution *attribution, struct scope scope) {
    uint64_t key = gt_hash_pair(scope.kind, text_key(scope.name));
    struct matches *matches = index_pointer(&attribution->scope_matches, key);
    if (matches)
        return matches;
    matches = NEW(struct matches);
    EACH(rule, attribution->rules.rules)
        if (rule_matches_scope(*rule, scope))
            PUSH(matches->rules, *rule);
    conclude(matches);
    index_put(&attribution->scope_matches, key, (uintptr_t)matches);
    return matches;
}

const struct matches *matches_of_module(struct attribution *attribution, const char *name) {
    struct matches *matches = index_pointer(&attribution->module_matches, text_key(name));
    if (matches)
        return matches;
    matches = NEW(struct matches);
    EACH(rule, attribution->rules.rules)
        if (rule_matches_text(*rule, MATCH_MODULE, name))
            PUSH(matches->rules, *rule);
    conclude(matches);
    index_put(&attribution->module_matches, text_key(name), (uintptr_t)matches);
    return matches;
}
