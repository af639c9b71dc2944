#include "decoder/evidence/pools.h"

#include "base/size.h"
#include "decoder/attribute/pools.h"

// The size, such as "51.2 GiB", that comes just before the words; 0 if there is none.
static uint64_t size_before(const char *whole, const char *words) {
    const char *end = words ? strstr(whole, words) : NULL;
    const char *start = end;
    for (int passed = 0; end && passed < 2; passed++) {
        while (start > whole && start[-1] == ' ')
            start--;
        while (start > whole && start[-1] != ' ')
            start--;
    }
    uint64_t bytes;
    return end && gt_parse_size(text("%.*s", (int)(end - start), start), &bytes) ? bytes : 0;
}

static const char *after(const char *whole, const char *words) {
    const char *found = words ? strstr(whole, words) : NULL;
    return found ? found + strlen(words) + strspn(found + strlen(words), " '\"") : "";
}

// Such as "1,024 bytes", "9.79GiB." or "700.0 MiB"; 0 if there is none.
static uint64_t size_after(const char *whole, const char *words) {
    const char *start = after(whole, words);
    size_t length = strspn(start, "0123456789,.");
    const char *number = text_replace(text("%.*s", (int)length, start), ",", "");
    const char *unit = start + length + strspn(start + length, " ");
    uint64_t bytes;
    bool is_size =
        gt_parse_size(text("%s%.*s", number, (int)strcspn(unit, " .,;)\n"), unit), &bytes) ||
        gt_parse_size(number, &bytes);
    return is_size ? bytes : 0;
}

static const char *name_after(const char *whole, const char *words) {
    const char *start = after(whole, words);
    return either(text("%.*s", (int)strcspn(start, " '\"\n"), start), NULL);
}

const char *pool_of_exception(const struct rule_set *rules, texts chain) {
    const struct rule *best = NULL;
    EACH(rule, rules->rules)
        if ((*rule)->pool && (!best || (*rule)->priority > best->priority) &&
            rule_finds_exception(*rule, chain).whole)
            best = *rule;
    return best ? best->pool : NULL;
}

const char *pool_of_failure(struct attribution *attribution, const struct gt_event *event) {
    if (event->op == GT_OP_OUT_OF_MEMORY)
        return pool_name(attribution->process->trace, gt_event_pool(event));
    const struct rule *rule =
        event->op == GT_OP_ALLOC ? origin_of(attribution, event->site)->pool : NULL;
    return rule ? rule->pool : NULL;
}

static void believe_figures(struct memory_evidence *memory, const struct rule *rule,
                            const char *error) {
    uint64_t in_use = size_before(error, rule->after_in_use);
    if (!in_use)
        return;
    uint64_t reserved = GT_MIN(size_before(error, rule->after_reserved), memory->device.own);
    memory->pool.asked = true;
    memory->pool.idle_by_its_error = minus(reserved, in_use + memory->roles[ROLE_GRAPH].bytes);
}

// The device was asked for a segment, and only the error says what the program wanted.
static void believe_request(struct memory_evidence *memory, const struct rule *rule,
                            const char *error, bool was_recorded) {
    struct request *request = &memory->request;
    if (!was_recorded && size_after(error, rule->before_request))
        request->bytes = size_after(error, rule->before_request);
    request->layer = either(name_after(error, rule->before_asker), request->layer);
    request->operator_name =
        either(name_after(error, rule->operator_prefix), request->operator_name);
    if (!memory->pool.limit)
        memory->pool.limit = size_after(error, rule->before_limit);
}

static void believe_error(struct memory_evidence *memory, const struct subject *subject,
                          const struct failure *failure) {
    EACH(rule, subject->attribution->rules.rules) {
        EACH(error, subject->ending.exception.chain) {
            if (!rule_finds_exception(*rule, (texts){.items = error, .count = 1}).whole)
                continue;
            if (!failure->holders.level.tensor_bytes)
                believe_figures(memory, *rule, *error);
            if (text_is((*rule)->pool, memory->pool.name))
                believe_request(memory, *rule, *error, failure->last.op == GT_OP_OUT_OF_MEMORY);
        }
    }
}

static bool is_the_asker(const struct pool *pool, const char *name, const struct gt_event *event) {
    return event->op == GT_OP_OUT_OF_MEMORY ? pool->is_seen && pool->number == gt_event_pool(event)
                                            : text_is(pool->name, name);
}

static bool is_one_segment(const struct pool *pool) {
    return pool->reserved && pool->largest_segment >= pool->reserved - pool->reserved / 10;
}

static void describe_asker(struct pool_evidence *evidence, const struct pool *pool,
                           const struct failure *failure) {
    evidence->is_seen = pool->is_seen;
    evidence->reserved = pool->reserved;
    evidence->in_use = pool->in_use;
    evidence->limit = pool->limit;
    evidence->largest_segment = pool->largest_segment;
    evidence->is_one_segment = is_one_segment(pool);
    uint64_t taken_since = minus(failure->holders.level.device_bytes, failure->held_at_last_sync);
    evidence->left_by_earlier_work = minus(pool->for_activations, taken_since);
}

// One that was not seen can have taken more than it needs only if it took all at once.
static void describe_other(struct memory_evidence *memory, const struct pool *pool) {
    enum { LARGE_SHARE = 4 };
    uint64_t spare = !pool->is_seen && is_one_segment(pool) ? pool->reserved : idle_in(pool);
    if (memory->pool.name)
        memory->pool.idle_in_others += idle_in(pool);
    if (spare > memory->other_pool.spare && spare > memory->request.bytes &&
        spare > memory->device.own / LARGE_SHARE)
        memory->other_pool = (struct other_pool){
            .name = pool->name, .is_seen = pool->is_seen, .spare = spare, .site = pool->site};
}

void examine_pools(struct memory_evidence *memory, const struct subject *subject,
                   const struct failure *failure, const struct failure_group *group) {
    struct attribution *attribution = subject->attribution;
    struct pool_evidence *evidence = &memory->pool;
    evidence->name =
        group ? pool_of_failure(attribution, &failure->last) : subject->ending.exception.pool;
    const struct rule *rule = rule_on_pool(&attribution->rules, evidence->name);
    evidence->has_rules = rule;
    evidence->is_exact = rule && rule->is_exact;
    evidence->asked |= evidence->has_rules;
    if (rule && rule->runs_ahead) // so no traceback came between two refusals
        memory->carried_over = 0;
    pool_list pools = pools_of(attribution, &failure->holders);
    EACH(pool, pools)
        if (is_the_asker(pool, evidence->name, &failure->last))
            describe_asker(evidence, pool, failure);
    if (!group || led_to_the_end(group->fate))
        believe_error(memory, subject, failure);
    EACH(pool, pools)
        if (!is_the_asker(pool, evidence->name, &failure->last) &&
            (evidence->name || !evidence->asked))
            describe_other(memory, pool);
    evidence->is_at_limit =
        !group || (first_try(group)->op == GT_OP_OUT_OF_MEMORY && evidence->limit &&
                   memory->request.bytes > minus(evidence->limit, evidence->reserved));
}
