// Reads rule files, as people and editors really save them.
#include "decoder/attribute/rules.h"
#include "decoder/util/files.h"
#include "decoder/util/resources.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <ini.h>

enum { BUILT_IN_PRIORITY = 50, USER_PRIORITY = 100, FILE_SIZE_LIMIT = 1 << 20 };

const char *const role_names[ROLE_COUNT] = {
    "other",     "weights", "kv-cache",      "activations", "gradients", "optimizer",
    "workspace", "graph",   "communication", "context",     "cached"};

// The first keys are in the order of enum pattern_kind.
enum key {
    KEY_WITH = MATCH_EXCEPTION + 1,
    KEY_ROLE,
    KEY_LAYER,
    KEY_PLUMBING,
    KEY_CACHE,
    KEY_PRIORITY,
    KEY_VERDICT,
    KEY_UNLESS,
    KEY_TEXT,
    KEY_CHINESE_TEXT,
    KEY_COUNT
};
static const char *const keys[KEY_COUNT] = {
    "function", "file",     "library", "python",   "scope",   "exception", "with", "role",
    "layer",    "plumbing", "cache",   "priority", "verdict", "unless",    "text", "text-zh"};

struct parser {
    struct rules *rules;
    const char *source, *at, *error;
    int line, priority;
    size_t first_rule;
    bool in_section;
};

static const char *normalised(const char *word) {
    char *copy = text("%s", word);
    for (char *at = copy; *at; at++)
        *at = (char)(*at == '_' || *at == ' ' ? '-' : tolower((uint8_t)*at));
    return copy;
}

static int position_in(const char *word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_is(normalised(word), words[i]))
            return (int)i;
    return -1;
}

int role_named(const char *name) {
    return position_in(name, role_names, ROLE_COUNT);
}

static bool refuse(struct parser *parser, int line, const char *cause) {
    if (!parser->error)
        parser->error = text("%s:%d: %s", parser->source, line, text_clean(cause, strlen(cause)));
    return false;
}

static int choose(struct parser *parser, const char *what, const char *word,
                  const char *const *words, size_t count) {
    int position = position_in(word, words, count);
    const char *closest = text_closest(word, words, count);
    if (position < 0)
        refuse(parser, parser->line,
               closest ? text("unknown %s \"%s\"; did you mean \"%s\"?", what, word, closest)
                       : text("unknown %s \"%s\"; it is one of: %s", what, word,
                              text_join((texts){(const char **)words, count}, ", ", count)));
    return position;
}

static void open_section(struct parser *parser, const char *line) {
    static const char *const kinds[] = {"rule", "advice"};
    const char *start = line + 1 + strspn(line + 1, " \t");
    size_t length = strcspn(start, " \t]");
    const char *name = start + length + strspn(start + length, " \t");
    bool is_advice =
        choose(parser, "section", text("%.*s", (int)length, start), kinds, GT_COUNT(kinds)) == 1;
    PUSH(parser->rules->all, (struct rule){text_clean(name, strcspn(name, "]")), parser->source,
                                           parser->line, is_advice, .priority = parser->priority});
    parser->in_section = true;
}

// A no-break space, an ideographic space or a byte order mark, which pasting leaves behind.
static size_t blank_length(const char *at) {
    if (text_begins(at, "\xc2\xa0"))
        return 2;
    if (text_begins(at, "\xe3\x80\x80") || text_begins(at, "\xef\xbb\xbf"))
        return 3;
    return *at == ' ' || *at == '\t' || *at == '\x1a';
}

// Gives inih one line at a time, without indentation, which it would take for a continuation.
static char *next_line(char *line, int size, void *argument) {
    struct parser *parser = argument;
    if (!*parser->at || parser->error)
        return NULL;
    parser->line++;
    const char *end = parser->at + strcspn(parser->at, "\r\n");
    int length = 0;
    for (const char *at = parser->at; at < end;) {
        size_t blank = blank_length(at);
        if (length == size - 2) {
            if (line[0] != '#' && line[0] != ';')
                refuse(parser, parser->line,
                       text("the line is longer than %d bytes; repeat its key to continue it",
                            size - 2));
            break;
        }
        if (!blank || (length && line[length - 1] != ' '))
            line[length++] = (char)(blank ? ' ' : *at);
        at += blank ? blank : 1;
    }
    line[length] = 0;
    parser->at = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != 0);
    if (line[0] == '[' && strchr(line, ']'))
        open_section(parser, line);
    return line;
}

static int yes_or_no(struct parser *parser, const char *value) {
    static const char *const words[] = {"no", "yes", "false", "true", "0", "1", "off", "on"};
    return choose(parser, "answer", value, words, GT_COUNT(words)) % 2 ? 1 : -1;
}

// Several patterns or roles may share a line, separated by commas.
static void add_items(struct parser *parser, struct rule *rule, int key, const char *value) {
    char *rest = text("%s", value);
    for (char *item; (item = strsep(&rest, ","));) {
        item += strspn(item, " \"'");
        for (size_t length = strlen(item); length && strchr(" \"'", item[length - 1]);)
            item[--length] = 0;
        char *colon = strrchr(item, ':');
        if (!*item)
            continue;
        if (key == KEY_ROLE)
            rule->roles |= 1U << (choose(parser, "role", item, role_names, ROLE_COUNT) & 15);
        else if (key == KEY_WITH)
            PUSH(rule->also_needs, item);
        else if (key != MATCH_PYTHON)
            PUSH(rule->patterns, (struct pattern){(enum pattern_kind)key, item});
        else if (colon)
            PUSH(rule->patterns, (struct pattern){MATCH_PYTHON, colon + 1,
                                                  text("%.*s", (int)(colon - item), item)});
        else
            refuse(parser, parser->line,
                   text("\"%s\" should be FILE:FUNCTION, such as */model.py:forward", item));
    }
}

static void set_value(struct parser *parser, struct rule *rule, int key, const char *value) {
    static const char *const verdicts[] = {"fragmentation", "memory-budget"};
    char *end;
    if (key <= KEY_ROLE)
        add_items(parser, rule, key, value);
    else if (key == KEY_LAYER)
        rule->layer = value;
    else if (key == KEY_PLUMBING)
        rule->plumbing = yes_or_no(parser, value);
    else if (key == KEY_CACHE)
        rule->is_cache = yes_or_no(parser, value) > 0;
    else if (key == KEY_VERDICT &&
             choose(parser, "verdict", value, verdicts, GT_COUNT(verdicts)) >= 0)
        rule->verdict = normalised(value);
    else if (key == KEY_UNLESS && !strchr(rule->unless = value, '='))
        refuse(parser, parser->line, "\"unless\" should be VARIABLE=PATTERN");
    else if (key == KEY_TEXT)
        rule->text = rule->text ? text("%s %s", rule->text, value) : value;
    else if (key == KEY_CHINESE_TEXT)
        rule->chinese_text = text("%s%s", either(rule->chinese_text, ""), value);
    else if (key == KEY_PRIORITY &&
             (rule->priority = (int)(strtol(value, &end, 10) % 100000), *end))
        refuse(parser, parser->line, text("the priority \"%s\" is not a whole number", value));
}

// inih knows only comments that begin with a semicolon, and no quotes.
static const char *bare_value(const char *value) {
    const char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (closing && (!closing[1] || text_begins(closing + 1, " #")))
        return text_clean(value + 1, (size_t)(closing - value - 1));
    const char *comment = strstr(value, " #");
    return text_clean(value, comment ? (size_t)(comment - value) : strlen(value));
}

static int on_entry(void *argument, const char *section, const char *name, const char *value) {
    (void)section;
    struct parser *parser = argument;
    if (!parser->in_section)
        return refuse(parser, parser->line,
                      "this comes before the first [rule NAME] or [advice NAME]");
    int key = choose(parser, "key", name, keys, KEY_COUNT);
    if (key >= 0 && (!value || !*value))
        return refuse(parser, parser->line, text("\"%s\" has no value", name));
    if (key >= 0)
        set_value(parser, &parser->rules->all.items[parser->rules->all.count - 1], key,
                  bare_value(value));
    return !parser->error;
}

static const char *flaw_of(const struct rule *rule) {
    if (rule->is_advice)
        return rule->text
                   ? (rule->roles || rule->verdict ? NULL : "the advice needs a role or a verdict")
                   : "the advice has no text";
    if (!rule->patterns.count)
        return "the rule matches nothing; give it a function, file, library, python or scope";
    if (rule->roles & (rule->roles - 1))
        return "a rule gives one role";
    if (rule->text || rule->verdict)
        return "text and verdict belong in an [advice NAME] section";
    return rule->roles || rule->layer || rule->plumbing || rule->is_cache
               ? NULL
               : "the rule does nothing; give it a role, layer, plumbing or cache";
}

// Notepad's "Unicode" and PowerShell's redirection write UTF-16.
static const char *as_utf8(const char *content, size_t size) {
    if (size < 2 || (!text_begins(content, "\xff\xfe") && !text_begins(content, "\xfe\xff")))
        return strnlen(content, size) == size ? text("%.*s", (int)size, content) : NULL;
    size_t room = 2 * size;
    char *converted = arena_alloc(room + 1);
    char *out = converted;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool is_whole = (intptr_t)converter != -1 &&
                    iconv(converter, (char **)&content, &size, &out, &room) != (size_t)-1;
    if ((intptr_t)converter != -1)
        iconv_close(converter);
    return is_whole ? converted : NULL;
}

const char *rules_parse(struct rules *rules, const char *source, const char *content, size_t size,
                        int priority) {
    struct parser parser = {rules, source, as_utf8(content, size), .priority = priority,
                            .first_rule = rules->all.count};
    if (!parser.at)
        return text("%s:1: this is not a text file in UTF-8 or UTF-16", source);
    int bad_line = ini_parse_stream(next_line, &parser, on_entry, &parser);
    if (bad_line && bad_line < parser.line)
        parser.error = NULL; // the earlier mistake is the one to name
    if (bad_line)
        refuse(&parser, bad_line, "expected \"key = value\", [rule NAME] or [advice NAME]");
    for (size_t i = parser.first_rule; i < rules->all.count; i++)
        if (flaw_of(&rules->all.items[i]))
            refuse(&parser, rules->all.items[i].line, flaw_of(&rules->all.items[i]));
    return parser.error;
}

const struct rules *rules_load(texts files) {
    struct rules *rules = NEW(struct rules);
    const char *error = NULL;
    texts paths = {0};
    char *listed = text("%s", either(getenv("GPUTRACE_RULES"), ""));
    for (const char *path; (path = strsep(&listed, ":"));)
        if (*path)
            PUSH(paths, path);
    EACH(file, files)
        PUSH(paths, *file);
    for (const struct resource *file = resources; !error && file->name; file++)
        if (text_matches("*.ini", file->name))
            error = rules_parse(rules, file->name, file->content, strlen(file->content),
                                BUILT_IN_PRIORITY);
    for (size_t i = 0; !error && i < paths.count; i++) {
        size_t size;
        const char *content = read_whole(paths.items[i], FILE_SIZE_LIMIT, &size);
        error = content ? rules_parse(rules, paths.items[i], content, size, USER_PRIORITY)
                        : text("cannot read the rule file %s: %s", paths.items[i], strerror(errno));
    }
    if (error)
        fail("%s", error);
    return rules;
}
