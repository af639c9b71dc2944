// Picks advice from the rule files, and fills in its amounts.
#pragma once

#include "decoder/diagnose/verdict.h"

// For each role that could give up `need` bytes, the best advice that fits who holds it.
void advise_on_roles(struct verdict *verdict, holders parts, uint64_t need);
// The best advice for a verdict of this kind on this stack or exception. False if there is none.
bool advise_on_verdict(struct verdict *verdict, const struct stack *stack, const char *exception);
