// One rehearsal for `gputrace fit`: runs the command, shows progress, and stops it once it settles.
#pragma once

#include "decoder/commands/rehearsal.h"
#include "decoder/rehearse/outcome.h"

// `title` begins its lines of progress. A signal that asks this process to end ends both.
struct trial *run_trial(const struct arguments *arguments, struct rehearsal rehearsal,
                        texts command, const char *folder, const char *title);
