#include "decoder/attribute/card.h"

#include "base/size.h"
#include "decoder/attribute/ini.h"
#include "decoder/util/fail.h"
#include "decoder/util/resources.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    MOST_CARDS = 16, // that the simulator has
    SMALLEST_CARD = 512 << 20,
    // For what cards.conf leaves out, and explains.
    CONTEXT_OF_MULTIPROCESSOR = 4 << 20,
    USUAL_COMMUNICATOR = 392 << 20,
};

static const struct card ordinary = {
    .name = "Simulated GPU",
    .communicator_bytes = USUAL_COMMUNICATOR,
    .architecture = 86,
    .multiprocessors = 64,
};

// "NVIDIA GeForce RTX 4090", "rtx-4090" and "4090" are one card, and 80GB is 80G.
static const char *plain(const char *name) {
    static const char *const brands[] = {"nvidia", "geforce", "tesla", "rtx", "ascend", "atlas"};
    char *letters = text("%s", name);
    size_t length = 0;
    for (; *name; name++)
        if (isalnum((unsigned char)*name))
            letters[length++] = (char)tolower((unsigned char)*name);
    letters[length] = 0;
    if (text_matches("*gb", letters))
        letters[length - 1] = 0;
    for (size_t i = 0; i < GT_COUNT(brands); i++)
        if (text_begins(letters, brands[i]))
            letters += strlen(brands[i]);
    return letters;
}

static void set_figure(struct card *card, const char *key, const char *value) {
    uint64_t number = 0;
    gt_parse_size(value, &number);
    if (text_is(key, "name"))
        card->name = value;
    else if (text_is(key, "memory"))
        card->bytes = number;
    else if (text_is(key, "context"))
        card->context_bytes = number;
    else if (text_is(key, "communicator"))
        card->communicator_bytes = number;
    else if (text_is(key, "architecture"))
        card->architecture = (unsigned)number;
    else if (text_is(key, "multiprocessors"))
        card->multiprocessors = (unsigned)number;
}

struct profile {
    texts names;
    struct card card;
};

typedef LIST(struct profile) profile_list;

static profile_list read_profiles(void) {
    const char *content = resource("cards.conf");
    ini_lines lines = {0};
    profile_list profiles = {0};
    ini_read(content, strlen(content), &lines);
    struct profile *profile = NULL;
    EACH(line, lines) {
        if (line->kind == INI_SECTION) {
            profile = APPEND(profiles);
            profile->card = ordinary;
            char *names = text("%s", line->value);
            for (const char *name; (name = strsep(&names, " "));)
                PUSH(profile->names, name);
        } else if (profile) {
            set_figure(&profile->card, line->key, line->value);
        }
    }
    return profiles;
}

static struct card one_card(const char *typed) {
    profile_list profiles = read_profiles();
    texts known = {0};
    EACH(profile, profiles) {
        PUSH(known, profile->names.items[0]);
        if (text_is(plain(profile->card.name), plain(typed)))
            return profile->card;
        EACH(name, profile->names)
            if (text_is(plain(*name), plain(typed)))
                return profile->card;
    }
    struct card card = ordinary;
    if (!gt_parse_size(typed, &card.bytes))
        fail("unknown card \"%s\"; give a size such as 16G, or one of: %s", typed,
             text_join(known, ", ", SIZE_MAX));
    if (card.bytes < SMALLEST_CARD)
        fail("a card of %s is too small to start on; give 512M or more, with its unit, as in 16G",
             text_bytes(card.bytes));
    return card;
}

struct card card_named(const char *typed) {
    char *rest;
    unsigned long count = strtoul(typed, &rest, 10);
    rest += strspn(rest, " ");
    size_t sign = text_begins(rest, "×") ? strlen("×") : *rest && strchr("xX*", *rest);
    bool is_counted = rest != typed && sign;
    if (is_counted && (!count || count > MOST_CARDS))
        fail("\"%s\" asks for %lu cards; there can be 1 to %d", typed, count, MOST_CARDS);
    struct card card = one_card(is_counted ? rest + sign : typed);
    card.count = is_counted ? (unsigned)count : 1;
    if (!card.context_bytes)
        card.context_bytes = (uint64_t)card.multiprocessors * CONTEXT_OF_MULTIPROCESSOR;
    return card;
}

const char *card_title(const struct card *card) {
    return card->count > 1 ? text("%u × %s", card->count, card->name) : card->name;
}

const char *card_like(const char *device_name, uint64_t bytes, bool is_ascend) {
    enum { VARIATION = 50, MIB = 1 << 20, GIB = 1 << 30 };
    profile_list profiles = read_profiles();
    EACH(profile, profiles)
        if ((is_ascend ? text_begins(profile->card.name, "Ascend")
                       : text_is(plain(profile->card.name), plain(device_name))) &&
            distance_between(profile->card.bytes, bytes) < bytes / VARIATION)
            return profile->names.items[0];
    if (is_ascend)
        return NULL; // a size alone stands for a card of NVIDIA's
    return bytes % GIB ? text("%" PRIu64 "M", bytes / MIB) : text("%" PRIu64 "G", bytes / GIB);
}
