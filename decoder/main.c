#include "decoder/commands/commands.h"

#include <errno.h>
#include <stdio.h>

#define SELECTS (TAKES(START) | TAKES(PID) | TAKES(RANK))
#define EXPLAINS (TAKES(RULES) | TAKES(LANG))
#define GROUPS (TAKES(BY) | TAKES(UNFOLD) | TAKES(DEVICE) | TAKES(FULL))
#define REHEARSES (TAKES(NETWORK) | TAKES(NO_SANDBOX))

static const struct command commands[] = {
    {
        .name = "run",
        .operands = "-- COMMAND...",
        .purpose = "Record a command, and explain it if it fails.",
        .example = "gputrace run -- python train.py",
        .options = TAKES(OUTPUT) | TAKES(REPORT_TO) | TAKES(NPU_TENSORS) | TAKES(SIMULATE) |
                   REHEARSES | EXPLAINS,
        .run = command_run,
    },
    {
        .name = "fit",
        .operands = "-- COMMAND...",
        .purpose = "Say whether a command fits on a card, or at what size; needs no GPU.",
        .example = "gputrace fit --gpu rtx4090 --search 1..64 -- python train.py --batch {}",
        .options = TAKES(GPU) | TAKES(SEARCH) | TAKES(JSON) | TAKES(OUTPUT) | TAKES(UNFOLD) |
                   TAKES(FULL) | TAKES(NPU_TENSORS) | TAKES(PATIENCE) | TAKES(TIME_LIMIT) |
                   REHEARSES | EXPLAINS,
        .run = command_fit,
    },
    {
        .name = "report",
        .operands = "[RUN...]",
        .purpose = "Say what happened and what to change. With no RUN, the newest.",
        .example = "gputrace report --by line --at peak",
        .options = TAKES(JSON) | TAKES(AT) | TAKES(TOP) | TAKES(INCIDENT) | TAKES(HUNG_AFTER) |
                   TAKES(WHAT_IF) | GROUPS | SELECTS | EXPLAINS,
        .run = command_report,
    },
    {
        .name = "view",
        .operands = "[RUN [RUN]]",
        .purpose = "Write the timeline as one HTML file. Two runs are compared.",
        .example = "gputrace view -o report.html",
        .options = TAKES(OUTPUT) | TAKES(INCIDENT) | TAKES(HUNG_AFTER) | SELECTS | EXPLAINS,
        .run = command_view,
    },
    {
        .name = "diff",
        .operands = "A B",
        .purpose = "Say where two runs part ways, and what differs between them.",
        .example = "gputrace diff native.gtpack wsl.gtpack",
        .options =
            TAKES(JSON) | TAKES(FULL) | TAKES(UNFOLD) | TAKES(START) | TAKES(RANK) | EXPLAINS,
        .run = command_diff,
    },
    {
        .name = "top",
        .operands = "[RUN...]",
        .purpose = "Show a running program's memory by layer.",
        .example = "gputrace top --by role",
        .options = TAKES(ONCE) | TAKES(TOP) | TAKES(HUNG_AFTER) | GROUPS | SELECTS | EXPLAINS,
        .run = command_top,
    },
    {
        .name = "timeline",
        .operands = "[RUN...]",
        .purpose = "Draw memory over time in the terminal.",
        .example = "gputrace timeline --by role",
        .options = TAKES(JSON) | TAKES(AT) | TAKES(INCIDENT) | GROUPS | SELECTS | EXPLAINS,
        .run = command_timeline,
    },
    {
        .name = "dump",
        .operands = "[RUN...]",
        .purpose = "Print every recorded call in order of time.",
        .example = "gputrace dump --json | head",
        .options = TAKES(JSON) | TAKES(FULL) | TAKES(DEVICE) | SELECTS,
        .run = command_dump,
    },
    {
        .name = "pack",
        .operands = "[RUN...]",
        .purpose = "Write a run as one file that reads the same on any machine.",
        .example = "gputrace pack --redact -o bug.gtpack",
        .options = TAKES(OUTPUT) | TAKES(REDACT) | SELECTS,
        .default_start = "all",
        .run = command_pack,
    },
    {
        .name = "export",
        .operands = "perfetto|pprof|torch|folded|csv|prometheus [RUN...]",
        .purpose = "Write a run in another tool's format.",
        .example = "gputrace export pprof --at peak -o peak.pb",
        .options = TAKES(OUTPUT) | TAKES(AT) | TAKES(INCIDENT) | TAKES(BY) | TAKES(UNFOLD) |
                   TAKES(DEVICE) | TAKES(EVERY) | SELECTS | EXPLAINS,
        .run = command_export,
    },
    {
        .name = "list",
        .operands = "[FOLDER]",
        .purpose = "List the runs here and in the temporary folder.",
        .example = "gputrace list",
        .options = TAKES(JSON) | EXPLAINS,
        .run = command_list,
    },
    {
        .name = "check",
        .operands = "[RUN...]",
        .purpose = "Exit with 1 if a run breaks a limit on memory, or else with 2 if it died.",
        .example = "gputrace check --max-peak 20G --max-peak kv-cache=8G",
        .options = TAKES(MAX_PEAK) | TAKES(MAX_LEAK) | TAKES(BASELINE) | TAKES(MAX_GROWTH) |
                   TAKES(JSON) | TAKES(DEVICE) | SELECTS | EXPLAINS,
        .run = command_check,
    },
    {
        .name = "doctor",
        .operands = "[LIBRARY|PACKAGE...]",
        .purpose = "Check this machine's driver, and whether libraries have code for its GPU.",
        .example = "gputrace doctor torch",
        .options = TAKES(JSON) | TAKES(LANG),
        .run = command_doctor,
    },
    {
        .name = "demo",
        .operands = "[mnn-wsl|mindie-vit|fastdeploy-kv]",
        .purpose = "Explain three real failures on the simulator; needs no GPU.",
        .example = "gputrace demo mindie-vit",
        .options = TAKES(LANG),
        .run = command_demo,
    },
    {
        .name = "jupyter",
        .operands = "",
        .purpose = "Add a Jupyter kernel that runs this environment's Python traced.",
        .example = "gputrace jupyter",
        .options = 0,
        .run = command_jupyter,
    },
    {
        .name = "lib",
        .operands = "",
        .purpose = "Print the path of libgputrace.so.",
        .example = "LD_PRELOAD=$(gputrace lib) python app.py",
        .options = 0,
        .run = command_lib,
    },
};

static void print_overview(FILE *out) {
    fputs("gputrace records a program's GPU and NPU memory, and explains why the program died.\n\n"
          "Usage: gputrace COMMAND [OPTIONS]\n\nCommands:\n",
          out);
    for (size_t i = 0; i < GT_COUNT(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].purpose);
    fputs("\nExample:\n  gputrace run -- python train.py\n\n\"gputrace COMMAND --help\" lists a "
          "command's options.\n",
          out);
}

int main(int count, char **words) {
    if (count < 2 || text_is(words[1], "--help") || text_is(words[1], "-h") ||
        (count == 2 && text_is(words[1], "help"))) {
        print_overview(count < 2 ? stderr : stdout);
        return count < 2 ? EXIT_BAD_INPUT : 0;
    }
    if (text_is(words[1], "--version")) {
        puts("gputrace " GT_VERSION);
        return 0;
    }
    if (text_is(words[1], "help")) {
        words[1] = words[2];
        words[2] = "--help";
    }
    const char *names[GT_COUNT(commands)];
    for (size_t i = 0; i < GT_COUNT(commands); i++)
        names[i] = commands[i].name;
    const struct command *command =
        &commands[choose_word("command", words[1], names, GT_COUNT(names))];
    struct arguments arguments = parse_arguments(command, words + 2);
    int code = command->run(&arguments);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write the output: %s", strerror(errno));
    return code;
}
