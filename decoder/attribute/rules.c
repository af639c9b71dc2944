#include "decoder/attribute/rules.h"

#include "decoder/names/numbering.h"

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

static bool pattern_matches_frame(const struct pattern *pattern, const struct frame *frame) {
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

static bool pattern_matches_scope(const struct pattern *pattern, struct scope scope) {
    switch (pattern->kind) {
    case MATCH_SCOPE:
        return text_matches(pattern->text, scope.name);
    case MATCH_RANGE:
        return scope.kind == GT_SCOPE_RANGE &&
               (text_matches(pattern->text, scope.name) ||
                (pattern->outline && text_matches(pattern->outline, outline_of(scope.name).words)));
    case MATCH_GRAPH:
        return scope.kind == GT_SCOPE_GRAPH && text_matches(pattern->text, scope.name);
    case MATCH_COMPONENT:
        return scope.kind == GT_SCOPE_COMPONENT && text_matches(pattern->text, scope.name);
    default:
        return false;
    }
}

bool rule_matches_frame(const struct rule *rule, const struct frame *frame) {
    EACH(pattern, rule->patterns)
        if (pattern_matches_frame(pattern, frame))
            return true;
    return false;
}

bool rule_matches_scope(const struct rule *rule, struct scope scope) {
    EACH(pattern, rule->patterns)
        if (pattern_matches_scope(pattern, scope))
            return true;
    return false;
}

bool rule_matches_text(const struct rule *rule, enum pattern_kind kind, const char *string) {
    EACH(pattern, rule->patterns)
        if (pattern->kind == kind && text_matches(pattern->text, string))
            return true;
    return false;
}

// The first words of a pattern are near enough to all of it.
static const char *place_of_match(const char *pattern, const char *string) {
    pattern += strspn(pattern, "*");
    return strcasestr(string, text("%.*s", (int)strcspn(pattern, "*"), pattern));
}

// Causes come first, since what wraps them often repeats their words.
struct excerpt rule_finds_exception(const struct rule *rule, texts exceptions) {
    for (size_t i = exceptions.count; i-- > 0;) {
        const char *whole = exceptions.items[i];
        EACH(pattern, rule->patterns)
            if (pattern->kind == MATCH_EXCEPTION && text_matches(pattern->text, whole))
                return (struct excerpt){.whole = whole, .at = place_of_match(pattern->text, whole)};
    }
    return (struct excerpt){0};
}

bool rule_fits_errors(const struct rule *rule, texts names) {
    EACH(pattern, rule->errors)
        EACH(name, names)
            if (text_matches(*pattern, *name))
                return true;
    return !rule->errors.count;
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
    if (rule->backward && (rule->backward == YES) != stack->is_of_backward)
        return false;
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
        matches = matches || rule_matches_scope(rule, *scope);
    EACH(module, stack->modules)
        matches = matches || rule_matches_text(rule, MATCH_MODULE, module->name) ||
                  (module->path && rule_matches_text(rule, MATCH_MODULE, module->path)) ||
                  rule_matches_text(rule, MATCH_MODULE, module->class_name);
    return matches && rule_has_what_it_needs(rule, stack);
}

bool rule_fits_signs(const struct rule *rule, const struct signs *signs) {
    EACH(test, rule->sign_tests)
        if (signs->has[test->sign] != test->is_wanted)
            return false;
    return true;
}

bool rule_has_verdicts(const struct rule *rule) {
    return memchr(rule->verdicts, true, sizeof rule->verdicts);
}

enum role role_of_rule(const struct rule *rule) {
    enum role role = 0;
    while (role < ROLE_COUNT && !rule->roles[role])
        role++;
    return role;
}
