#include "decoder/names/exceptions.h"

#include "decoder/util/functions.h"

#include <ctype.h>

static const char traceback_heading[] = "Traceback (most recent call last):";

// Python ends a traceback with "package.SomeError: message". Lines have become spaces by now.
static const char *find_exception(const char *from, const char *end) {
    for (const char *word = from; word < end; word += strcspn(word, " ") + 1) {
        const char *name = text("%.*s", (int)strcspn(word, " "), word);
        bool is_last = word + strlen(name) + strspn(word + strlen(name), " ") >= end;
        bool is_type =
            strstr(name, "Error:") || strstr(name, "Exception:") ||
            (is_last && (text_matches("*Error", name) || text_matches("*Exception", name)));
        // An indented line is source code, as in "except ValueError:" or a raise.
        bool begins_line = word - from >= 2 && word[-2] != ' ';
        if (is_type && begins_line && !strpbrk(name, "(\"'") &&
            !text_begins(word - strlen("except "), "except ")) {
            const char *dot = strrchr(name, '.');
            return dot ? word + (dot + 1 - name) : word;
        }
    }
    return NULL;
}

static const char *trimmed(const char *start, const char *end) {
    while (end > start && end[-1] == ' ')
        end--;
    return text("%.*s", (int)(end - start), start);
}

// The frames are left out, since their paths and code would match any pattern.
texts unwrap_exception(const char *whole) {
    const char *first = strstr(whole, traceback_heading);
    texts inner = {0};
    for (const char *traceback = first, *next; traceback; traceback = next) {
        next = strstr(traceback + 1, traceback_heading);
        const char *end = next ? next : traceback + strlen(traceback);
        const char *found = find_exception(traceback + strlen(traceback_heading), end);
        if (found)
            PUSH(inner, trimmed(found, end));
    }
    texts chain = {0};
    if (inner.count && first - whole > (ptrdiff_t)strlen("Original ") &&
        text_begins(first - strlen("Original "), "Original "))
        first -= strlen("Original ");
    PUSH(chain, inner.count ? trimmed(whole, first) : whole);
    // A traceback tells the first cause first.
    while (inner.count)
        PUSH(chain, inner.items[--inner.count]);
    return chain;
}

static const char *type_name(const char *recorded) {
    static const char prefix[] = "typeinfo for ";
    const char *name = text_begins(recorded, "_ZTI") ? demangled(recorded) : recorded;
    return text_begins(name, prefix) ? name + strlen(prefix) : name;
}

static texts recorded_chain(const struct trace *trace, const struct gt_event *event) {
    enum { NOTE_LIMIT = 64 };
    texts wholes = {0};
    uint64_t id = event->op == GT_OP_EXCEPTION ? event->object : 0;
    for (int count = 0; count < NOTE_LIMIT && note_of(trace, id, GT_NOTE_TEXT)->kind; count++) {
        const struct note *note = note_of(trace, id, GT_NOTE_TEXT);
        if (*note->text || !wholes.count)
            PUSH(wholes,
                 text("%s%s%s", type_name(note->text), *note->detail ? ": " : "", note->detail));
        else
            wholes.items[wholes.count - 1] =
                text("%s%s", wholes.items[wholes.count - 1], note->detail);
        id = note->next_text;
    }
    return wholes;
}

texts exception_itself(const struct trace *trace, const struct gt_event *event) {
    texts wholes = recorded_chain(trace, event);
    return wholes.count ? unwrap_exception(wholes.items[0]) : wholes;
}

texts exception_chain(const struct trace *trace, const struct gt_event *event) {
    texts wholes = recorded_chain(trace, event);
    texts chain = {0};
    EACH(whole, wholes) {
        texts parts = unwrap_exception(*whole);
        EACH(part, parts)
            texts_add(&chain, *part);
    }
    return chain;
}

static const char *start_of_sentence(const char *whole, const char *at) {
    while (at - whole >= 2 && !(at[-1] == ' ' && strchr(". ", at[-2]) && isupper((uint8_t)*at)))
        at--;
    return at - whole < 2 ? whole : at;
}

const char *exception_excerpt(const char *whole, const char *telling, size_t width) {
    const char *from = telling ? start_of_sentence(whole, telling) : whole;
    // A sentence that is too long for the excerpt to reach the telling part is entered there.
    if (telling && (size_t)(telling - from) > width / 2)
        from = telling;
    size_t type = strcspn(whole, " ");
    const char *rest = from <= whole + type + 1 ? whole : text("%.*s … %s", (int)type, whole, from);
    size_t length = text_line_length(rest, width);
    if (rest[length])
        return text("%.*s …", (int)length, rest);
    return length && rest[length - 1] == ':' ? text("%.*s", (int)length - 1, rest) : rest;
}
