// Each returns the command's exit code.
#pragma once

#include "decoder/commands/analysis.h"

int command_run(const struct arguments *arguments);
int command_fit(const struct arguments *arguments);
int command_lib(const struct arguments *arguments);
int command_list(const struct arguments *arguments);
int command_report(const struct arguments *arguments);
int command_timeline(const struct arguments *arguments);
int command_view(const struct arguments *arguments);
int command_diff(const struct arguments *arguments);
int command_export(const struct arguments *arguments);
int command_pack(const struct arguments *arguments);
int command_top(const struct arguments *arguments);
int command_demo(const struct arguments *arguments);
int command_jupyter(const struct arguments *arguments);
int command_dump(const struct arguments *arguments);
int command_doctor(const struct arguments *arguments);
int command_check(const struct arguments *arguments);
