#include "decoder/attribute/rules.h"

static bool matches_method(const char *pattern, const char *function) {
    const char *dot = strrchr(function, '.');
    return text_matches(pattern, function) || (dot && text_matches(pattern, dot + 1));
}

// An installed file is known by its place among the packages, so that an environment that happens
// to be called torch or vllm does not make every file in it PyTorch's or vLLM's.
static bool matches_path(const char *pattern, const char *path) {
    const char *packages = strstr(pattern, "-packages/") ? NULL : strstr(path, "-packages/");
    if (!strchr(pattern, '/'))
        return *path && text_matches(pattern, base_name(path));
    return text_matches(pattern, packages ? strchr(packages, '/') : path);
}

static bool pattern_matches(const struct pattern *pattern, const struct frame *frame) {
    switch (pattern->kind) {
    case MATCH_FUNCTION:
        return text_matches(pattern->text, frame->function);
    case MATCH_FILE:
        return matches_path(pattern->text, frame->file);
    case MATCH_LIBRARY:
        return matches_path(pattern->text, frame->library);
    case MATCH_PYTHON:
        return frame->is_python && matches_method(pattern->text, frame->function) &&
               matches_path(pattern->file, frame->file);
    default:
        return false;
    }
}

bool rule_matches_frame(const struct rule *rule, const struct frame *frame) {
    EACH(pattern, rule->patterns)
        if (pattern_matches(pattern, frame))
            return true;
    return false;
}

bool rule_matches_text(const struct rule *rule, enum pattern_kind kind, const char *string) {
    EACH(pattern, rule->patterns)
        if (pattern->kind == kind && text_matches(pattern->text, string))
            return true;
    return false;
}

static bool stack_mentions(const struct stack *stack, const char *pattern) {
    EACH(frame, stack->frames)
        if (text_matches(pattern, (*frame)->function) || text_matches(pattern, (*frame)->file) ||
            text_matches(pattern, base_name((*frame)->library)))
            return true;
    EACH(scope, stack->scopes)
        if (text_matches(pattern, scope->name))
            return true;
    return false;
}

bool rule_has_what_it_needs(const struct rule *rule, const struct stack *stack) {
    EACH(pattern, rule->also_needs)
        if (stack_mentions(stack, *pattern))
            return true;
    return !rule->also_needs.count;
}

bool rule_matches_stack(const struct rule *rule, const struct stack *stack) {
    bool matches = false;
    EACH(frame, stack->frames)
        matches = matches || rule_matches_frame(rule, *frame);
    EACH(scope, stack->scopes)
        matches = matches || rule_matches_text(rule, MATCH_SCOPE, scope->name);
    return matches && rule_has_what_it_needs(rule, stack);
}
