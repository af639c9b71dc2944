#include "sim/stand_ins/workspaces.h"

#include "sim/machine.h"

#include <fnmatch.h>
#include <string.h>

enum answer { AN_INT, A_SIZE, TWO_SIZES };

// Where the first answer goes, with the handle as argument 0. These are the ones that PyTorch
// calls.
static const struct {
    const char *pattern;
    int position;
    enum answer answer;
} functions[] = {
    {"cufftGetSize", 1, A_SIZE},
    {"cufftMakePlan[12]d", 4, A_SIZE},
    {"cufftMakePlan3d", 5, A_SIZE},
    {"cufftMakePlanMany*", 11, A_SIZE},
    {"cufftXtMakePlanMany", 12, A_SIZE},
    {"cusolverDnXgeev_bufferSize", 17, TWO_SIZES},
    {"cusolverDnXgeqrf_bufferSize", 10, TWO_SIZES},
    {"cusolverDnXpotrf_bufferSize", 8, TWO_SIZES},
    {"cusolverDnXsyevBatched_bufferSize", 11, TWO_SIZES},
    {"cusolverDnXsyevd_bufferSize", 11, TWO_SIZES},
    {"cusolverDnXsytrs_bufferSize", 11, TWO_SIZES},
    {"cusolverDn[SDCZ]ge[qt]rf_bufferSize", 5, AN_INT},
    {"cusolverDn[SDCZ]gesvd_bufferSize", 3, AN_INT},
    {"cusolverDn[SDCZ]gesvdaStridedBatched_bufferSize", 16, AN_INT},
    {"cusolverDn[SDCZ]gesvdjBatched_bufferSize", 11, AN_INT},
    {"cusolverDn[SDCZ]gesvdj_bufferSize", 12, AN_INT},
    {"cusolverDn[SDCZ][hs][ey]evd_bufferSize", 7, AN_INT},
    {"cusolverDn[SDCZ][hs][ey]evjBatched_bufferSize", 7, AN_INT},
    {"cusolverDn[SDCZ][ou][rn]gqr_bufferSize", 7, AN_INT},
    {"cusolverDn[SDCZ][ou][rn]mqr_bufferSize", 11, AN_INT},
    {"cusolverDn[SDCZ]potrf_bufferSize", 5, AN_INT},
    {"cusolverDn[SDCZ]sytrf_bufferSize", 4, AN_INT},
    {"cusparse[SDCZ]bsrsm2_bufferSize", 13, AN_INT},
    {"cusparse[SDCZ]bsrsv2_bufferSize", 11, AN_INT},
    {"cusparse[SDCZ]csrgeam2_bufferSizeExt", 19, A_SIZE},
    {"cusparseSDDMM_bufferSize", 10, A_SIZE},
    {"cusparseSp[MS]M_bufferSize", 10, A_SIZE},
    {"cusparseSp[MS]V_bufferSize", 9, A_SIZE},
    {"cusparseXc[os][or]sort_bufferSizeExt", 6, A_SIZE},
};

void answer_no_workspace(const char *name, va_list arguments) {
    if (!strstr(name, "Size") && !strstr(name, "MakePlan"))
        return;
    for (size_t i = 0; i < SIM_COUNT(functions); i++) {
        if (fnmatch(functions[i].pattern, name, 0) != 0)
            continue;
        int last = functions[i].position + (functions[i].answer == TWO_SIZES);
        for (int position = 1; position <= last; position++) {
            void *answer = va_arg(arguments, void *);
            if (answer && position >= functions[i].position)
                memset(answer, 0, functions[i].answer == AN_INT ? sizeof(int) : sizeof(size_t));
        }
        return;
    }
}
