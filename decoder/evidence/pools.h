// What is known of the pool that asked or refused: from its events, from its segments, and from the
// words of its error.
#pragma once

#include "decoder/evidence/subject.h"

// The pool whose refusal the last exception is, by the rules; or NULL.
const char *pool_of_exception(const struct rule_set *rules, texts chain);
// The pool that refused or asked the device, or NULL.
const char *pool_of_failure(struct attribution *attribution, const struct gt_event *event);
// `memory` has its request, device and roles. `group` is NULL where a pool refused unseen, and
// `failure` then stands for that moment.
void examine_pools(struct memory_evidence *memory, const struct subject *subject,
                   const struct failure *failure, const struct failure_group *group);
