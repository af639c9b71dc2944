#include "decoder/util/functions.h"

#include <ctype.h>

// The demangler recurses, and a name in a trace can be made to nest without end.
enum { MANGLED_LIMIT = 2048 };

char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

static const char *skip_brackets(const char *at) {
    int depth = 0;
    do {
        depth += *at == '<' || *at == '(' || *at == '{' || *at == '[';
        depth -= *at == '>' || *at == ')' || *at == '}' || *at == ']';
    } while (*++at && depth > 0);
    return at;
}

static char *simplify(const char *at) {
    static const char anonymous[] = "(anonymous namespace)::";
    char *simple = arena_alloc(strlen(at) + 1);
    char *out = simple;
    bool after_parameters = false;
    while (*at) {
        if (text_begins(at, anonymous)) {
            at += strlen(anonymous);
        } else if (text_begins(at, "operator") && !isalnum((uint8_t)at[8]) && at[8] != '_') {
            size_t length = 8 + (text_begins(at + 8, "()") ? 2 : strcspn(at + 8, "("));
            out = mempcpy(out, at, length);
            at += length;
        } else if (text_begins(at, "{lambda(")) {
            out = stpcpy(out, "{lambda}");
            at = skip_brackets(at);
        } else if (strchr("<([", *at)) {
            after_parameters |= *at == '(';
            at = skip_brackets(at);
        } else if (*at == ' ' && after_parameters) {
            at += 1 + strcspn(at + 1, ":["); // " const", " [clone .cold]"
        } else if (*at == ' ') {
            out = simple; // that was the return type
            at++;
        } else {
            *out++ = *at++;
        }
    }
    *out = 0;
    return simple;
}

const char *demangled(const char *symbol) {
    int status;
    char *plain =
        strlen(symbol) < MANGLED_LIMIT ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;
    const char *name = plain ? text("%s", plain) : symbol;
    free(plain);
    return name;
}

const char *short_name_of_demangled(const char *name) {
    return either(simplify(name), name);
}

const char *short_name(const char *symbol) {
    size_t length = strcspn(symbol, "@.");
    if (!text_begins(symbol, "_Z"))
        return text_clean(symbol, length && !strchr(symbol, '/') ? length : strlen(symbol));
    char *bare = text_clean(symbol, length);
    const char *whole = demangled(bare);
    return whole == bare ? bare : either(simplify(whole), bare);
}

const char *class_of(const char *function) {
    const char *separator = strstr(function, "::") ? "::" : ".";
    const char *end = strstr(function, text("%s{lambda}", separator));
    if (!end)
        end = strstr(function, ".<locals>");
    const char *outer = end ? text("%.*s", (int)(end - function), function) : function;
    const char *previous = NULL;
    const char *last = outer;
    for (const char *next; (next = strstr(last, separator)); last = next + strlen(separator))
        previous = last;
    if (!previous)
        return NULL;
    // A namespace looks the same; one in lower case with no underscore is taken for one.
    const char *name = text("%.*s", (int)((size_t)(last - previous) - strlen(separator)), previous);
    bool is_constructor = text_is(name, last + (*last == '~'));
    return is_constructor || *separator == '.' || isupper((uint8_t)*name) || strchr(name, '_')
               ? name
               : NULL;
}
