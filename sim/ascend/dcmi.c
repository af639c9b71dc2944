// libdcmi.so: who uses each device. Every card has two chips, as some real ones do.
#include "sim/machine.h"

enum { CHIPS = 2, USER_LIMIT = 32 };

struct process_memory {
    int pid;
    unsigned long bytes;
};

SIM_EXPORT int dcmi_init(void) {
    return sim_call(__func__, false, false);
}

SIM_EXPORT int dcmi_get_card_id_device_id_from_logicid(int *card, int *chip, unsigned logical_id) {
    *card = (int)logical_id / CHIPS;
    *chip = (int)logical_id % CHIPS;
    return 0;
}

SIM_EXPORT int dcmi_get_device_resource_info(int card, int chip, struct process_memory *list,
                                             int *count) {
    struct sim_device devices[SIM_DEVICE_LIMIT];
    struct sim_user users[USER_LIMIT];
    if (card * CHIPS + chip >= sim_devices(NULL, devices))
        return -1;
    *count = (int)sim_users(&devices[card * CHIPS + chip], users, USER_LIMIT);
    for (int i = 0; i < *count; i++)
        list[i] = (struct process_memory){(int)users[i].pid, users[i].bytes};
    return 0;
}
