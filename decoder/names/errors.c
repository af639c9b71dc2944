#include "decoder/names/errors.h"

#include "decoder/names/labels.h"

static const struct {
    uint8_t api;
    int32_t code;
    struct error error;
} errors[] = {
#define CODE(api_name, number, error_name, class, ...)                                             \
    {.api = GT_API_##api_name,                                                                     \
     .code = (number),                                                                             \
     .error = {.name = #error_name, .kind = ERROR_##class, __VA_ARGS__}},
#define CUDA(code, runtime, driver, ...)                                                           \
    CODE(RUNTIME, code, cudaError##runtime, __VA_ARGS__)                                           \
    CODE(DRIVER, code, CUDA_ERROR_##driver, __VA_ARGS__)
#include "vendors/errors.def"
};

struct error error_of(unsigned api, int32_t code) {
    unsigned owner = gt_api_terms(api).codes_of ? gt_api_terms(api).codes_of : api;
    for (size_t i = 0; i < GT_COUNT(errors); i++)
        if (errors[i].api == owner && errors[i].code == code &&
            !text_is(errors[i].error.name, "CUDA_ERROR_NONE"))
            return errors[i].error;
    return (struct error){.kind = ERROR_OTHER};
}

struct error error_of_event(const struct trace *trace, const struct gt_event *event) {
    return error_of(call_of(trace, event->call).api, event->code);
}

bool says_out_of_memory(const struct trace *trace, const struct gt_event *event) {
    return error_of_event(trace, event).kind == ERROR_OUT_OF_MEMORY;
}

const char *failed_call_text(const struct trace *trace, const struct gt_event *event) {
    if (event->op == GT_OP_LOAD_DRIVER || event->op == GT_OP_LOAD_LIBRARY) {
        const struct note *note = note_of(trace, event->object, GT_NOTE_TEXT);
        return text("dlopen: %s", either(note->detail, note->text));
    }
    struct error error = error_of_event(trace, event);
    const char *call = text("%s = %d", event_name(trace, event), event->code);
    if (error.in_logs)
        return text("%s (%s, %s)", call, error.name, error.in_logs);
    return error.name ? text("%s (%s)", call, error.name) : call;
}

struct gt_event inner_failure(const struct gt_event *event) {
    return (struct gt_event){
        .call = gt_event_inner_call(event),
        .code = gt_event_inner_code(event),
        .op = GT_OP_OTHER,
    };
}

const char *event_name(const struct trace *trace, const struct gt_event *event) {
    static const char *const names[GT_OP_COUNT] = {
        [GT_OP_POOL_INFO] = "pool_info",
        [GT_OP_LABEL] = "label",
        [GT_OP_MARK] = "mark",
        [GT_OP_SIGNAL] = "signal",
        [GT_OP_SIGNAL_RETURN] = "signal_return",
        [GT_OP_EXCEPTION] = "exception",
        [GT_OP_FORK] = "fork",
        [GT_OP_POOL_LIMIT] = "pool_limit",
        [GT_OP_SEGMENT] = "pool_segment",
        [GT_OP_POOL_CLEAR] = "pool_clear",
        [GT_OP_STEP] = "step",
        [GT_OP_SAVED] = "saved",
        [GT_OP_GRADIENT] = "gradient",
        [GT_OP_KEPT] = "kept",
        [GT_OP_UPLOAD] = "upload",
        [GT_OP_INPUT] = "input",
    };
    if (event->op == GT_OP_RANGE)
        return gt_event_opens(event) ? "range_open" : "range_close";
    return event->call ? call_of(trace, event->call).name
                       : either(names[event->op % GT_OP_COUNT], "?");
}

enum gt_vendor_id vendor_of_event(const struct trace *trace, const struct gt_event *event) {
    const struct gt_vendor_terms *vendor = gt_vendor_of_api(call_of(trace, event->call).api);
    return vendor_id(vendor ? vendor : device_of(trace, event->device).vendor);
}
