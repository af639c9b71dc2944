#include "decoder/render/json.h"

#include <inttypes.h>

// A negative size that a program asked for is a number above 2^63, and scripts get it exactly.
// jansson's integers are signed, so such a number is held as a string of its digits behind this
// character. No other text has it, since text_clean takes out every control character.
#define DIGITS_FOLLOW "\x01"
#define DIGITS_FOLLOW_ENCODED "\"\\u0001"

json_t *number_json(uint64_t value) {
    return value > INT64_MAX ? json_string(text(DIGITS_FOLLOW "%" PRIu64, value))
                             : json_integer((json_int_t)value);
}

void put_text(json_t *object, const char *key, const char *value) {
    if (value)
        json_object_set_new(object, key, json_string(value));
}

void put_number(json_t *object, const char *key, uint64_t value) {
    json_object_set_new(object, key, number_json(value));
}

void put_flag(json_t *object, const char *key, bool value) {
    json_object_set_new(object, key, json_boolean(value));
}

json_t *put_array(json_t *object, const char *key) {
    json_t *array = json_array();
    json_object_set_new(object, key, array);
    return array;
}

json_t *texts_json(texts list) {
    json_t *array = json_array();
    EACH(item, list)
        json_array_append_new(array, json_string(*item));
    return array;
}

void print_json(FILE *out, json_t *value, bool indent) {
    char *encoded =
        json_dumps(value, JSON_REAL_PRECISION(15) | (indent ? JSON_INDENT(2) : JSON_COMPACT));
    require_memory(encoded);
    const char *at = encoded;
    for (const char *mark; (mark = strstr(at, DIGITS_FOLLOW_ENCODED));) {
        const char *digits = mark + strlen(DIGITS_FOLLOW_ENCODED);
        int length = (int)strcspn(digits, "\"");
        fprintf(out, "%.*s%.*s", (int)(mark - at), at, length, digits);
        at = digits + length + 1;
    }
    fprintf(out, "%s\n", at);
    free(encoded);
    json_decref(value);
}
