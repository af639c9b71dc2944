// At how many positions each layer works: the tokens or the pixels of the whole batch.
#pragma once

#include "decoder/project/survey.h"

// Fills in the rows and the bulk of every share. False if nothing shows how the maps change.
bool foresee_flow(struct survey *survey);
