#include "decoder/commands/commands.h"
#include "decoder/diagnose/errors.h"
#include "decoder/read/events.h"
#include "decoder/render/json.h"

#include <inttypes.h>
#include <time.h>

struct source {
    struct trace *trace;
    struct gt_summary summary;
    struct events events;
    size_t next_kept, next_open;
    struct gt_event current;
    bool has_current, in_progress;
    struct index stacks; // encoded once for each site
};

// A free that had not returned is shown once, as a call in progress.
static bool is_shown(const struct source *source, const struct gt_event *event) {
    if (event->op == GT_OP_FREE_RESULT || event->flags & GT_EVENT_QUERY)
        return false;
    const struct image *image = &source->trace->image;
    EACH(open, image->open_calls)
        if (event->flags & GT_EVENT_PENDING && open->tid == event->tid &&
            open->since / GT_TIME_UNIT_NS <= event->time / GT_TIME_UNIT_NS)
            return false;
    return true;
}

static void advance(struct source *source) {
    const struct image *image = &source->trace->image;
    const struct gt_event *event;
    do
        event = source->next_kept < source->summary.kept_count
                    ? &source->summary.kept[source->next_kept++].event
                    : events_next(&source->events);
    while (event && !is_shown(source, event));
    source->in_progress = !event && source->next_open < image->open_calls.count;
    source->has_current = event || source->in_progress;
    if (event) {
        source->current = *event;
    } else if (source->in_progress) {
        const struct gt_open_call *open = &image->open_calls.items[source->next_open++];
        source->current = (struct gt_event){GT_MAX(open->since, source->current.time),
                                            .bytes = open->bytes,
                                            .site = open->site,
                                            .tid = open->tid,
                                            .call = open->call,
                                            .op = GT_OP_OTHER,
                                            .device = open->device};
    }
}

static json_t *object_of(struct source *source) {
    struct gt_event event = source->current;
    json_t *context = index_pointer(&source->stacks, event.site);
    event.site = context ? 0 : event.site;
    json_t *object = event_json(source->trace, &event);
    if (context) {
        json_object_update(object, context);
    } else if (event.site) {
        context = json_pack("{sO* sO}", "ranges", json_object_get(object, "ranges"), "stack",
                            json_object_get(object, "stack"));
        index_put(&source->stacks, event.site, (uintptr_t)context);
    }
    if (source->in_progress) {
        json_object_del(object, "code");
        json_object_set_new(object, "in_progress", json_true());
    }
    return object;
}

static void print_line(json_t *object, bool in_full) {
    const char *key;
    json_t *value;
    time_t seconds = (time_t)(json_integer_value(json_object_get(object, "time_ns")) / 1000000000);
    struct tm local = {0};
    localtime_r(&seconds, &local);
    printf("%02d:%02d:%02d.%06d %lld/%lld %s", local.tm_hour, local.tm_min, local.tm_sec,
           (int)(json_integer_value(json_object_get(object, "time_ns")) / 1000 % 1000000),
           json_integer_value(json_object_get(object, "pid")),
           json_integer_value(json_object_get(object, "tid")),
           json_string_value(json_object_get(object, "call")));
    json_object_foreach(object, key, value) {
        if (strstr(" pid tid time_ns call ", key) ||
            (text_is(key, "code") && !json_integer_value(value)))
            continue;
        if (json_is_integer(value))
            printf(text_is(key, "address") || text_is(key, "stream") ? " %s=0x%llx" : " %s=%lld",
                   key, json_integer_value(value));
        else if (json_is_string(value))
            printf(" %s=%s", key, json_string_value(value) + (*json_string_value(value) == 1));
        else if (json_is_true(value))
            printf(" %s", key);
    }
    const json_t *stack = json_object_get(object, "stack");
    for (size_t i = 0; i < (in_full ? json_array_size(stack) : GT_MIN(json_array_size(stack), 1U));
         i++)
        printf(in_full ? "\n        %s" : "  at %s", json_string_value(json_array_get(stack, i)));
    putchar('\n');
    json_decref(object);
}

static void warn_of_gaps(struct source *source) {
    struct trace *trace = source->trace;
    if (source->summary.events)
        fprintf(stderr,
                "gputrace: pid %" PRIu64
                ": the ring wrapped; of its first %s events only a few are kept\n",
                trace->pid, text_count(source->summary.events));
    if (source->events.missing)
        texts_add(&trace->image.problems,
                  say("%s events are damaged or missing", text_count(source->events.missing)));
    EACH(problem, trace->image.problems)
        fprintf(stderr, "gputrace: pid %" PRIu64 ": partial: %s\n", trace->pid, *problem);
}

int command_dump(const struct arguments *arguments) {
    struct run *run = open_selected(arguments, arguments->operands);
    struct view_options options = view_options_from(arguments, -1);
    struct source *sources = NEW_ARRAY(struct source, run->traces.count);
    struct source *end = sources + run->traces.count;
    for (struct source *source = sources; source < end; source++) {
        source->trace = run->traces.items[source - sources];
        trace_load(source->trace);
        gt_summary_init(&source->summary, 0);
        events_init(&source->events, &source->trace->image, &source->summary);
        advance(source);
    }
    while (!ferror(stdout)) {
        struct source *earliest = NULL;
        for (struct source *source = sources; source < end; source++)
            if (source->has_current &&
                (!earliest || wall_time(source->trace, source->current.time) <
                                  wall_time(earliest->trace, earliest->current.time)))
                earliest = source;
        if (!earliest)
            break;
        if (shows_device(&options, earliest->current.device) && option(arguments, OPTION_JSON))
            print_json(stdout, object_of(earliest), false);
        else if (shows_device(&options, earliest->current.device))
            print_line(object_of(earliest), options.full_stack);
        advance(earliest);
    }
    for (struct source *source = sources; source < end; source++)
        warn_of_gaps(source);
    EACH(problem, run->problems)
        fprintf(stderr, "gputrace: partial: %s\n", *problem);
    return 0;
}
