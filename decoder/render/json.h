// The JSON that scripts depend on (docs/json.md). A field that is unknown is left out.
#pragma once

#include "decoder/render/view_options.h"

#include <jansson.h>
#include <stdio.h>

enum { JSON_SCHEMA = 1 };

void put_text(json_t *object, const char *key, const char *value);
void put_number(json_t *object, const char *key, uint64_t value);
json_t *number_json(uint64_t value);
json_t *texts_json(texts list);
// Adds an empty array under `key` and returns it.
json_t *put_array(json_t *object, const char *key);
// Writes one line, or an indented document, and releases the value.
void print_json(FILE *out, json_t *value, bool indent);

json_t *stack_json(const struct stack *stack);
json_t *verdict_json(const struct verdict *verdict);
json_t *event_json(const struct trace *trace, const struct gt_event *event);
json_t *report_json(const struct diagnosis *diagnosis, const struct view_options *options);
