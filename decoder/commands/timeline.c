// Draws memory over time, and with --at lists the holders of that moment.
#include "decoder/render/timeline.h"
#include "decoder/commands/commands.h"
#include "decoder/render/holder_table.h"

#include <unistd.h>

int command_timeline(const struct arguments *arguments) {
    struct view_options options = view_options_from(arguments, STDOUT_FILENO);
    if (goes_by_tensors(options.grouping))
        fail("a timeline cannot go by %s; try gputrace report --by %s --at WHEN",
             grouping_names[options.grouping], grouping_names[options.grouping]);
    struct diagnosis *diagnosis = analyse_operands(arguments);
    if (option(arguments, OPTION_JSON)) {
        print_timeline_json(stdout, diagnosis, &options);
        return 0;
    }
    print_timeline(stdout, diagnosis, &options);
    const struct subject *subject = diagnosis->verdict->subject;
    if (!subject || options.moment == AT_DEFAULT)
        return 0;
    EACH_DEVICE(totals, subject->process) {
        if (!shows_device(&options, subject->trace, totals->device))
            continue;
        struct gt_snapshot snapshot =
            snapshot_to_show(diagnosis, subject, (unsigned)totals->device, &options);
        struct page page = {.out = stdout, .options = &options, .label = tr("Holds")};
        print_holders(&page, subject, &snapshot, NULL);
    }
    return 0;
}
