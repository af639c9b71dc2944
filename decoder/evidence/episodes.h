// The episodes of a run: each is evidence, and where in the run to find it again.
#pragma once

#include "decoder/evidence/subject.h"

struct episode {
    struct evidence evidence;
    const struct subject *subject;       // NULL if it is about no process
    const struct failure_group *failure; // NULL if no call failed
    const struct gt_snapshot *holders;   // at a refusal of memory
    const struct rule_set *rules;
    uint64_t time; // on the subject's clock
    uint32_t site;
    unsigned device;
};

typedef LIST(struct episode *) episode_list;

// Each of these gives NULL where there is no such episode.
struct episode *start_of(subject_list subjects, const struct subject *subject);
struct episode *next_kernel_of(const struct subject *subject);
struct episode *growth_of(const struct subject *subject);
struct episode *not_kept_of(const struct subject *subject, uint64_t count);
// A process counts as waiting after `patience` nanoseconds in one call.
struct episode *wait_of(subject_list subjects, uint64_t patience);

struct failure_episodes {
    episode_list all;
    uint64_t incidents_left_out; // past the limit
};

struct failure_episodes failures_of(subject_list subjects, const struct subject *subject);
// `errors` are the episodes of its failures, or of its failed start.
struct episode *ending_of(subject_list subjects, const struct subject *subject, episode_list errors,
                          bool is_partial);
struct episode *whole_run(const struct run *run, subject_list subjects, rule_files rules,
                          bool is_partial);
// For `gputrace doctor`, which has evidence but no run.
struct episode *episode_of_machine(struct evidence evidence, const struct trace *machine,
                                   rule_files rules);
