#include "base/numbered_names.h"

#include <string.h>

enum { SHORTEST_HEX_ID = 4, SHORTEST_OTHER_ID = 12 };

// Not ctype.h, which goes by the program's locale.
static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static bool is_hex_digit(char character) {
    return is_digit(character) || ((character | ' ') >= 'a' && (character | ' ') <= 'f');
}

static bool is_of_word(char character) {
    return is_digit(character) || ((character | ' ') >= 'a' && (character | ' ') <= 'z');
}

// Unlike strspn, this builds no table at each call.
static inline size_t span_of(const char *text, bool (*belongs)(char)) {
    size_t length = 0;
    while (belongs(text[length]))
        length++;
    return length;
}

static size_t count_numbers(const char *word, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        if (is_digit(word[i]) && (i == 0 || !is_digit(word[i - 1])))
            count++;
    return count;
}

// A group of a UUID may have no digit, but then it follows another group.
static bool is_id(const char *word, size_t length, bool follows_id) {
    size_t numbers = count_numbers(word, length);
    if (span_of(word, is_hex_digit) >= length)
        return length >= SHORTEST_HEX_ID && (numbers || follows_id);
    return length >= SHORTEST_OTHER_ID && numbers > 1;
}

bool gt_fold_numbers(const char *name, char *out, size_t size) {
    const char *word_end = name;
    size_t length = 0;
    bool has_folded = false;
    while (*name && length + 1 < size) {
        size_t folded = span_of(name, is_digit);
        if (name >= word_end) {
            size_t word = span_of(name, is_of_word);
            bool follows_id = length >= 2 && out[length - 2] == '*' && out[length - 1] == '-';
            word_end = name + word;
            if (is_id(name, word, follows_id))
                folded = word;
        }
        out[length++] = (char)(folded ? '*' : *name);
        name += folded ? folded : 1;
        has_folded = has_folded || folded;
    }
    out[length] = 0;
    return has_folded;
}
