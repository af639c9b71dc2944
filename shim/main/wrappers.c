// The hooks through which frameworks' pools report, and the calls that are watched inside them.
#include "shim/pools/ggml/ggml.h"
#include "shim/pools/jax/jax.h"
#include "shim/pools/mnn/mnn.h"
#include "shim/pools/onnxruntime/onnxruntime.h"
#include "shim/pools/paddle/paddle.h"
#include "shim/pools/tensorflow/tensorflow.h"
#include "shim/pools/torch/autograd.h"
#include "shim/pools/torch/shapes.h"
#include "shim/pools/torch/steps.h"
#include "shim/pools/torch/torch.h"
#include "shim/record/wrapper.h"

#include "shim/record/pool_calls.def"

#define WATCH GT_WATCH
#include "shim/record/watched_calls.def"
