// Gathers who asked for memory, and who held it.
#pragma once

#include "decoder/evidence/subject.h"

struct memory_evidence memory_at_failure(subject_list subjects, const struct subject *subject,
                                         const struct failure_group *group);
// With no request.
// A pool has refused by itself, and only its exception, at `site`, tells of that.
struct memory_evidence memory_at_unseen_refusal(subject_list subjects,
                                                const struct subject *subject,
                                                const struct gt_snapshot *snapshot, uint32_t site);
struct memory_evidence memory_at_peak(const struct subject *subject, unsigned device);
