// The command line. Each command says which options it takes.
#pragma once

#include "decoder/render/view_options.h"

// X(name, argument or NULL, help)
#define OPTIONS(X)                                                                                 \
    X(GPU, "gpu", "CARD", "a card such as h100, rtx4090 or 4xa100-80g, or a size such as 16G")     \
    X(SEARCH, "search", "LOW..HIGH", "find the largest whole number that fits in place of {}")     \
    X(JSON, "json", NULL, "write JSON")                                                            \
    X(BY, "by", "GROUP", "group by layer, role, library, line, stack, step, phase or shape")       \
    X(AT, "at", "WHEN",                                                                            \
      "peak, tensor-peak, failure, end, step:3, backward, step:3:backward, 2.5s or 19:11:20.8")    \
    X(TOP, "top", "N", "list this many holders (20)")                                              \
    X(UNFOLD, "unfold", NULL, "show repeated blocks one by one")                                   \
    X(WHAT_IF, "what-if", NULL, "replay PyTorch's tensors with and without expandable segments")   \
    X(FULL, "full", NULL, "whole stacks and lists, however long")                                  \
    X(START, "start", "N|all",                                                                     \
      "which start of a folder that holds several (the latest; pack: all)")                        \
    X(PID, "pid", "N", "only this process")                                                        \
    X(RANK, "rank", "N", "only this rank")                                                         \
    X(DEVICE, "device", "N", "only this device")                                                   \
    X(INCIDENT, "incident", "N", "explain the Nth out-of-memory error")                            \
    X(RULES, "rules", "FILE", "add a rule file; may be repeated")                                  \
    X(LANG, "lang", "LANGUAGE", "en or zh (default: the locale's)")                                \
    X(HUNG_AFTER, "hung-after", "SECONDS",                                                         \
      "how long a call may take before it counts as hung (60)")                                    \
    X(OUTPUT, "output", "PATH", "where to write (also -o)")                                        \
    X(REDACT, "redact", NULL, "leave out user and host names, home folders and arguments")         \
    X(ONCE, "once", NULL, "print once and exit, as in a pipe")                                     \
    X(EVERY, "every", "SECONDS", "for prometheus: rewrite the file this often, until stopped")     \
    X(REPORT_TO, "report-to", "FILE", "also write the report there, in at most 4 KiB")             \
    X(NPU_TENSORS, "npu-tensors", NULL, "make torch_npu report each tensor")                       \
    X(SIMULATE, "simulate", "CARD", "rehearse on a simulated card, such as h100, 2xl4 or 16G")     \
    X(PATIENCE, "patience", "SECONDS", "stop once the peak has stood this long (10); 0 for never") \
    X(TIME_LIMIT, "time-limit", "SECONDS",                                                         \
      "the longest that one rehearsal may take (600); 0 for any")                                  \
    X(NETWORK, "network", NULL, "let a rehearsal use the network")                                 \
    X(NO_SANDBOX, "no-sandbox", NULL, "let a rehearsal really write files and use the network")    \
    X(MAX_PEAK, "max-peak", "[ROLE=]SIZE", "the most device memory allowed; may be repeated")      \
    X(MAX_LEAK, "max-leak", "SIZE", "the most that may leak")                                      \
    X(BASELINE, "baseline", "RUN", "a run to compare the peak with")                               \
    X(MAX_GROWTH, "max-growth", "SIZE|N%", "the most that the peak may exceed the baseline's (0)") \
    X(HELP, "help", NULL, "show this help")

enum option_id {
#define ENUMERATE(id, name, argument, help) OPTION_##id,
    OPTIONS(ENUMERATE)
#undef ENUMERATE
        OPTION_COUNT
};

#define TAKES(id) ((uint64_t)1 << OPTION_##id)

struct arguments {
    texts values[OPTION_COUNT];
    texts operands;
};

struct command {
    const char *name, *operands, *purpose, *example;
    uint64_t options;
    const char *default_start; // for --start; NULL is the latest
    int (*run)(const struct arguments *arguments);
};

// Ends the command on bad usage, and after printing help.
struct arguments parse_arguments(const struct command *command, char **words);
// The last value given, "" for a switch, or NULL.
const char *option(const struct arguments *arguments, enum option_id id);
// A whole number from 0 up, or `fallback` if the option is absent.
int64_t number_option(const struct arguments *arguments, enum option_id id, int64_t fallback);
// The position of `word` among `words`; anything else ends the command with a suggestion.
size_t choose_word(const char *what, const char *word, const char *const *words, size_t count);
struct view_options view_options_from(const struct arguments *arguments, int fd);
