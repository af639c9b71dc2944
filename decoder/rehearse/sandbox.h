// Keeps a rehearsal's rubbish away from the user's files, from the network, and from real devices.
// It guards against accidents, and not against a program that tries to get out.
#pragma once

#include "decoder/util/text.h"

enum sandbox_kind {
    SANDBOX_NONE,
    SANDBOX_OVERLAY,  // writes seem to work, and go to the scratch folder
    SANDBOX_LANDLOCK, // new files in the working folder go there, and other writes are refused
};

struct sandbox {
    enum sandbox_kind kind;
    const char *scratch;
    const char *run_folder; // the one place whose writes are real
    bool has_network;
};

// Each confines this process, and returns NULL or what went wrong.
const char *enter_overlay(const struct sandbox *sandbox);
const char *enter_landlock(const struct sandbox *sandbox);
const char *sandbox_enter(const struct sandbox *sandbox);
// The best kind that this machine allows. Ends the command if there is none, or if the run's
// folder holds files of the user's.
enum sandbox_kind sandbox_choose(struct sandbox wanted);

const char *scratch_create(void);
void scratch_remove(const char *scratch);
// The step that has just failed, with errno in words.
const char *failed_to(const char *step);
