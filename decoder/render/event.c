#include "decoder/render/event.h"

#include "decoder/names/errors.h"
#include "decoder/names/labels.h"
#include "decoder/names/shapes.h"
#include "decoder/names/stages.h"

#include <inttypes.h>
#include <time.h>

enum field_kind { FIELD_NUMBER, FIELD_ADDRESS, FIELD_TEXT };

struct field {
    const char *key;
    enum field_kind kind;
    uint64_t number;
    const char *text;
};

// What an event has beside its time, thread, call and code. Not in the arena, as a dump is long.
struct fields {
    struct field items[16];
    size_t count;
};

static void add_number(struct fields *fields, const char *key, uint64_t number) {
    fields->items[fields->count++] =
        (struct field){.key = key, .kind = FIELD_NUMBER, .number = number};
}

static void add_address(struct fields *fields, const char *key, uint64_t address) {
    fields->items[fields->count++] =
        (struct field){.key = key, .kind = FIELD_ADDRESS, .number = address};
}

static void add_text(struct fields *fields, const char *key, const char *value) {
    if (value)
        fields->items[fields->count++] =
            (struct field){.key = key, .kind = FIELD_TEXT, .text = value};
}

static const char *memory_kind_name(unsigned kind) {
    static const char *const names[GT_MEMORY_KIND_COUNT] = {
        [GT_MEMORY_DEVICE] = "device",         [GT_MEMORY_MANAGED] = "managed",
        [GT_MEMORY_ARRAY] = "array",           [GT_MEMORY_POOL] = "pool",
        [GT_MEMORY_PHYSICAL] = "physical",     [GT_MEMORY_PINNED] = "pinned",
        [GT_MEMORY_REGISTERED] = "registered", [GT_MEMORY_HOST_PHYSICAL] = "host-physical",
        [GT_MEMORY_TENSOR] = "tensor",         [GT_MEMORY_ADDRESSES] = "addresses",
    };
    return kind < GT_MEMORY_KIND_COUNT ? names[kind] : NULL;
}

static void add_amounts(struct fields *fields, const struct gt_event *event) {
    bool is_signal = event->op == GT_OP_SIGNAL;
    if (event->op == GT_OP_STEP) {
        add_number(fields, "step", gt_event_step(event));
        add_text(fields, "phase", phase_names[gt_event_phase(event)]);
        return;
    }
    if (event->op == GT_OP_MEMORY_INFO && !event->code) {
        add_number(fields, "free_bytes", event->bytes);
        add_number(fields, "total_bytes", gt_event_total_bytes(event));
    } else if (gt_event_requests_memory(event) ||
               (event->bytes && !is_signal && event->op != GT_OP_KEPT)) {
        add_number(fields, "bytes", event->bytes);
    }
    // To free or to touch address 0 is worth showing.
    if (event->address || event->op == GT_OP_FREE || (is_signal && gt_event_signal_code(event) > 0))
        add_address(fields, "address", event->address);
}

static void add_object(struct fields *fields, const struct trace *trace,
                       const struct gt_event *event) {
    if (event->op == GT_OP_SIGNAL)
        add_text(fields, "signal", signal_text(gt_event_signal_number(event)));
    else if (event->op == GT_OP_RANGE || event->op == GT_OP_MARK || event->op == GT_OP_LABEL)
        add_text(fields, "name", either(scope_of(trace, event->object).name, NULL));
    else if (event->op == GT_OP_KEPT)
        add_text(fields, "name", either(note_of(trace, event->object, GT_NOTE_KEEPER)->text, NULL));
    else if (event->kind == GT_MEMORY_TENSOR)
        add_text(fields, "pool", pool_name(trace, gt_event_pool(event)));
    else
        add_text(fields, "kernel", kernel_name(trace, event->object));
}

static void find_fields(struct fields *fields, const struct trace *trace,
                        const struct gt_event *event) {
    add_text(fields, "error", error_of_event(trace, event).name);
    add_amounts(fields, event);
    int device = device_of(trace, event->device).index;
    if (device != NO_INDEX)
        add_number(fields, "device", (uint64_t)device);
    const struct note *message = note_of(trace, event->object, GT_NOTE_TEXT);
    if (message->kind && event->kind != GT_MEMORY_TENSOR)
        add_text(fields, "text",
                 *message->detail ? text("%s: %s", message->text, message->detail) : message->text);
    add_text(fields, "memory", memory_kind_name(event->kind));
    if (event->op == GT_OP_ALLOC && gt_event_obtained(event) != event->bytes)
        add_number(fields, "obtained_bytes", gt_event_obtained(event));
    add_object(fields, trace, event);
    add_text(fields, "tensor",
             shape_name(trace, event->op == GT_OP_STEP ? event->object : gt_event_shape(event)));
    if (event->op == GT_OP_LAUNCH || (event->stream && !gt_event_only_describes(event)))
        add_address(fields, "stream", event->stream);
    if (event->within)
        add_text(fields, "within", call_of(trace, event->within).name);
    if (event->flags & (GT_EVENT_DEFERRED | GT_EVENT_REPLAYED))
        add_text(fields, "graph", event->flags & GT_EVENT_DEFERRED ? "captured" : "replayed");
}

json_t *stack_json(const struct stack *stack) {
    json_t *array = json_array();
    EACH(frame, stack->frames)
        json_array_append_new(array, json_string(frame_text(*frame, true)));
    return array;
}

json_t *error_json(const struct trace *trace, const struct gt_event *event) {
    json_t *error = json_pack("{ss si}", "call", event_name(trace, event), "code", event->code);
    put_text(error, "name", error_of_event(trace, event).name);
    return error;
}

json_t *event_fields_json(const struct trace *trace, const struct gt_event *event) {
    json_t *object = json_object();
    put_number(object, "pid", trace->pid);
    put_number(object, "tid", event->tid);
    put_number(object, "time_ns", wall_time(trace, event->time));
    put_text(object, "call", event_name(trace, event));
    json_object_set_new(object, "code", json_integer(event->code));
    struct fields fields = {0};
    find_fields(&fields, trace, event);
    for (const struct field *field = fields.items; field < fields.items + fields.count; field++) {
        if (field->kind == FIELD_TEXT)
            put_text(object, field->key, field->text);
        else
            put_number(object, field->key, field->number);
    }
    struct gt_event inner = inner_failure(event);
    if (inner.code)
        json_object_set_new(object, "cause", error_json(trace, &inner));
    return object;
}

json_t *context_json(const struct trace *trace, uint64_t site) {
    json_t *object = json_object();
    if (!site)
        return object;
    const struct stack *stack = stack_of(trace, site);
    json_t *ranges = stack->scopes.count ? put_array(object, "ranges") : NULL;
    EACH(scope, stack->scopes)
        json_array_append_new(ranges, json_string(scope->name));
    json_object_set_new(object, "stack", stack_json(stack));
    return object;
}

json_t *event_json(const struct trace *trace, const struct gt_event *event) {
    json_t *object = event_fields_json(trace, event);
    json_t *context = context_json(trace, event->site);
    json_object_update(object, context);
    json_decref(context);
    return object;
}

void print_event_fields(FILE *out, const struct trace *trace, const struct gt_event *event) {
    uint64_t microseconds = wall_time(trace, event->time) / 1000;
    time_t seconds = (time_t)(microseconds / 1000000);
    struct tm local = {0};
    localtime_r(&seconds, &local);
    fprintf(out, "%02d:%02d:%02d.%06u %" PRIu64 "/%" PRIu32 " %s", local.tm_hour, local.tm_min,
            local.tm_sec, (unsigned)(microseconds % 1000000), trace->pid, event->tid,
            event_name(trace, event));
    if (event->code)
        fprintf(out, " code=%" PRId32, event->code);
    struct fields fields = {0};
    find_fields(&fields, trace, event);
    for (const struct field *field = fields.items; field < fields.items + fields.count; field++) {
        if (field->kind == FIELD_TEXT)
            fprintf(out, " %s=%s", field->key, field->text);
        else if (field->kind == FIELD_ADDRESS)
            fprintf(out, " %s=0x%" PRIx64, field->key, field->number);
        else
            fprintf(out, " %s=%" PRIu64, field->key, field->number);
    }
}
