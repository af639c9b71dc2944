// Sets a command up to run on simulated cards, in a sandbox.
#pragma once

#include "decoder/attribute/card.h"
#include "decoder/commands/options.h"
#include "decoder/rehearse/sandbox.h"

struct rehearsal {
    struct card card;
    struct sandbox sandbox;
    const char *auditor, *python_package;
    bool may_overdraw; // the card then grants any request, though it reports its true size
};

// Ends the command if the simulator is missing, or if there can be no sandbox.
struct rehearsal rehearsal_plan(const struct arguments *arguments, struct card card,
                                const char *run_folder);
// For the child that is about to become the command. `sandbox.scratch` must be a new folder.
void rehearsal_enter(const struct rehearsal *rehearsal);
// Returns in a process that has no children, so that all its descendants will be the rehearsal's.
void leave_inherited_children(void);
