#include "decoder/names/compiled_code.h"

#include "decoder/util/files.h"

enum { HASH_LENGTH = 52, FILE_SIZE_LIMIT = 64 << 20, LINES_AHEAD = 12, LONGEST_NAME = 48 };

// It is named after its hash, whichever folder the cache is in.
bool is_compiled_code(const char *file) {
    const char *name = base_name(file);
    return name[0] == 'c' && strspn(name, "abcdefghijklmnopqrstuvwxyz234567") == HASH_LENGTH &&
           text_is(name + HASH_LENGTH, ".py");
}

// The last of the list is the kernel's result. The compiler numbers a name that comes again.
static const char *result_in(const char *line) {
    static const char mark[] = "Source Nodes: [";
    const char *list = strstr(line, mark);
    const char *end = list ? strchr(list, ']') : NULL;
    if (!end)
        return NULL;
    const char *start = end;
    while (start[-1] != ' ' && start[-1] != '[')
        start--;
    const char *number = end;
    while (number > start && number[-1] >= '0' && number[-1] <= '9')
        number--;
    if (number < end && number > start && number[-1] == '_')
        end = number - 1;
    return text_clean(start, GT_MIN((size_t)(end - start), (size_t)LONGEST_NAME));
}

// By line, from 0; NULL for a line that has no list.
static const texts *results_in_file(const struct trace *trace, const char *file) {
    texts *results = index_pointer(&trace->names->compiled_files, text_key(file));
    if (results)
        return results;
    results = NEW(texts);
    index_put(&trace->names->compiled_files, text_key(file), (uintptr_t)results);
    size_t size;
    char *rest = read_whole(file, FILE_SIZE_LIMIT, &size);
    for (const char *line; (line = strsep(&rest, "\n"));)
        PUSH(*results, result_in(line));
    return results;
}

// A bundle never looks at this machine's files.
const char *result_of_compiled_line(const struct trace *trace, uint64_t function, uint64_t line) {
    if (trace->image.is_packed)
        return index_pointer(&trace->packed_results, gt_hash_pair(function, line));
    const texts *results =
        results_in_file(trace, note_of(trace, function, GT_NOTE_FUNCTION)->detail);
    for (uint64_t at = line; at < results->count && at - line < LINES_AHEAD; at++)
        if (results->items[at])
            return either(results->items[at], NULL);
    return NULL;
}
