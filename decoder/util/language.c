#include "decoder/util/language.h"

#include "decoder/util/resources.h"

#include <strings.h>

const char *const language_names[LANGUAGE_COUNT] = {"en", "zh"};

static bool is_chinese;

bool language_select(const char *name) {
    const char *locale =
        either(getenv("LC_ALL"), either(getenv("LC_MESSAGES"), either(getenv("LANG"), "")));
    is_chinese = strncasecmp(name ? name : locale, "zh", 2) == 0;
    return !name || is_chinese || strncasecmp(name, "en", 2) == 0;
}

bool language_is_chinese(void) {
    return is_chinese;
}

// The catalogue is paragraphs of two lines: the English text, then its translation.
const char *tr(const char *english) {
    const char *found =
        is_chinese ? strstr(resource("messages.zh.txt"), text("\n\n%s\n", english)) : NULL;
    if (!found)
        return english;
    found += strlen(english) + 3;
    return text("%.*s", (int)strcspn(found, "\n"), found);
}
