// Reports come in English and Simplified Chinese. decoder/messages.zh.txt holds the translations;
// they are built in, since servers rarely have a Chinese locale installed.
#pragma once

#include "decoder/util/text.h"

enum { LANGUAGE_COUNT = 2 };
extern const char *const language_names[LANGUAGE_COUNT];

// `name` is "en", "zh" or NULL for the locale's. False if it is none of these.
bool language_select(const char *name);
bool language_is_chinese(void);
__attribute__((format_arg(1))) const char *tr(const char *english);

#define say(format, ...) text(tr(format), __VA_ARGS__)
// Marks a text that is translated later.
#define LATER(english) english
