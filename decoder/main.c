#include "decoder/commands/commands.h"

#include <errno.h>
#include <stdio.h>

enum {
    SELECTS = TAKES(PID) | TAKES(RANK),
    EXPLAINS = TAKES(RULES) | TAKES(LANG),
    GROUPS = TAKES(BY) | TAKES(UNFOLD) | TAKES(DEVICE) | TAKES(FULL),
};

static const struct command commands[] = {
    {"run", "-- COMMAND...", "Record a command, and explain it if it fails.",
     "gputrace run -- python train.py",
     TAKES(OUTPUT) | TAKES(REPORT_TO) | TAKES(NPU_TENSORS) | EXPLAINS, command_run},
    {"report", "[RUN...]", "Say what happened and what to change. With no RUN, the newest.",
     "gputrace report --by line --at peak",
     TAKES(JSON) | TAKES(AT) | TAKES(TOP) | TAKES(INCIDENT) | TAKES(HUNG_AFTER) | GROUPS | SELECTS |
         EXPLAINS,
     command_report},
    {"view", "[RUN [RUN]]", "Write the timeline as one HTML file. Two runs are compared.",
     "gputrace view -o report.html",
     TAKES(OUTPUT) | TAKES(INCIDENT) | TAKES(HUNG_AFTER) | SELECTS | EXPLAINS, command_view},
    {"diff", "A B", "Say where two runs part ways, and what differs between them.",
     "gputrace diff native.gtpack wsl.gtpack",
     TAKES(JSON) | TAKES(FULL) | TAKES(UNFOLD) | TAKES(RANK) | EXPLAINS, command_diff},
    {"top", "[RUN...]", "Show a running program's memory by layer.", "gputrace top --by role",
     TAKES(ONCE) | TAKES(TOP) | TAKES(HUNG_AFTER) | GROUPS | SELECTS | EXPLAINS, command_top},
    {"timeline", "[RUN...]", "Draw memory over time in the terminal.",
     "gputrace timeline --by role",
     TAKES(JSON) | TAKES(AT) | TAKES(INCIDENT) | GROUPS | SELECTS | EXPLAINS, command_timeline},
    {"dump", "[RUN...]", "Print every recorded call in order of time.",
     "gputrace dump --json | head", TAKES(JSON) | TAKES(FULL) | TAKES(DEVICE) | SELECTS,
     command_dump},
    {"pack", "[RUN...]", "Write a run as one file that reads the same on any machine.",
     "gputrace pack --redact -o bug.gtpack", TAKES(OUTPUT) | TAKES(REDACT) | SELECTS, command_pack},
    {"export", "perfetto|pprof|torch|folded|csv [RUN...]", "Write a run in another tool's format.",
     "gputrace export pprof --at peak -o peak.pb",
     TAKES(OUTPUT) | TAKES(AT) | TAKES(INCIDENT) | TAKES(BY) | TAKES(UNFOLD) | TAKES(DEVICE) |
         SELECTS | EXPLAINS,
     command_export},
    {"list", "[FOLDER]", "List the runs here and in the temporary folder.", "gputrace list",
     TAKES(JSON) | EXPLAINS, command_list},
    {"check", "[RUN...]", "Exit with 1 if a run breaks a limit on memory.",
     "gputrace check --max-peak 20G --max-peak kv-cache=8G",
     TAKES(MAX_PEAK) | TAKES(MAX_LEAK) | TAKES(BASELINE) | TAKES(MAX_GROWTH) | TAKES(JSON) |
         TAKES(DEVICE) | SELECTS | EXPLAINS,
     command_check},
    {"doctor", "[LIBRARY|PACKAGE...]",
     "Check this machine's driver, and whether libraries have code for its GPU.",
     "gputrace doctor torch", TAKES(JSON) | TAKES(LANG), command_doctor},
    {"demo", "[mnn-wsl|mindie-vit|fastdeploy-kv]",
     "Explain three real failures on the simulator; needs no GPU.", "gputrace demo mindie-vit",
     TAKES(LANG), command_demo},
    {"jupyter", "", "Add a Jupyter kernel that runs this environment's Python traced.",
     "gputrace jupyter", 0, command_jupyter},
    {"lib", "", "Print the path of libgputrace.so.", "LD_PRELOAD=$(gputrace lib) python app.py", 0,
     command_lib},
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
