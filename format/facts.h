// The keys of facts, as GT_FACT_PID and so on. format/facts.def says what each one means.
#pragma once

#define FACT(name, key) static const char GT_FACT_##name[] = key;
#include "format/facts.def"
#undef FACT

// The variables in which launchers give a process its rank. The first one that is set counts.
static const char *const gt_rank_variables[] = {
    "RANK",         "RANK_ID",           "OMPI_COMM_WORLD_RANK",
    "PMI_RANK",     "PMIX_RANK",         "MV2_COMM_WORLD_RANK",
    "HOROVOD_RANK", "PADDLE_TRAINER_ID", "SLURM_PROCID",
    "LOCAL_RANK",
};

// The passes whose labels are noted. Later ones are projected from earlier ones.
enum { GT_LABELLED_PASSES = 4 };
