// cuDNN's older interface, as far as it decides sizes: normalisation, dropout and recurrent layers.
#include "sim/guess.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define API __attribute__((visibility("default")))

enum { ALLOCATION_FAILED = 4002, DIMENSION_LIMIT = 8 };
enum data_type { FLOAT = 0, DOUBLE = 1 };
enum cell { LSTM = 2, GRU = 3 };

struct tensor {
    enum data_type type;
    int rank;
    int sizes[DIMENSION_LIMIT];
};

struct recurrent {
    enum data_type type;
    size_t gates, directions, layers;
    size_t input, hidden, output; // the output is narrower where the layer has a projection
};

struct sequences {
    size_t steps; // of all sequences together
};

// Frameworks refuse one that is older than they were built with.
enum { MINOR_VERSION = MAJOR_VERSION >= 9 ? 99 : 9, PATCH = 9 };

API size_t cudnnGetVersion(void) {
    return MAJOR_VERSION * (MAJOR_VERSION >= 9 ? 10000 : 1000) + MINOR_VERSION * 100 + PATCH;
}

API size_t cudnnGetCudartVersion(void) {
    return MAJOR_VERSION >= 9 ? 13000 : 11080;
}

API int cudnnGetProperty(int property, int *value) {
    *value = property == 0 ? MAJOR_VERSION : (property == 1 ? MINOR_VERSION : PATCH);
    return 0;
}

API const char *cudnnGetErrorString(int code) {
    return code ? "CUDNN_STATUS_INTERNAL_ERROR" : "CUDNN_STATUS_SUCCESS";
}

API void cudnnGetLastErrorString(char *message, size_t size) {
    memset(message, 0, size);
}

API int cudnnGetStream(void *handle, void **stream) {
    *stream = NULL;
    return 0;
}

#define DESCRIPTOR(name, type)                                                                     \
    API int cudnnCreate##name##Descriptor(type **made) {                                           \
        *made = calloc(1, sizeof **made);                                                          \
        return *made ? 0 : ALLOCATION_FAILED;                                                      \
    }                                                                                              \
    API int cudnnDestroy##name##Descriptor(type *descriptor) {                                     \
        free(descriptor);                                                                          \
        return 0;                                                                                  \
    }
DESCRIPTOR(Tensor, struct tensor)
DESCRIPTOR(RNN, struct recurrent)
DESCRIPTOR(RNNData, struct sequences)
DESCRIPTOR(Dropout, char)

API int cudnnGetTensorNdDescriptor(const struct tensor *tensor, int room, enum data_type *type,
                                   int *rank, int *sizes, int *strides) {
    *type = tensor->type;
    *rank = tensor->rank;
    for (int i = tensor->rank, stride = 1; i-- > 0; stride *= tensor->sizes[i]) {
        if (i < room) {
            sizes[i] = tensor->sizes[i];
            strides[i] = stride;
        }
    }
    return 0;
}

static int none(size_t *bytes) {
    sim_guess("workspace", "cuDNN");
    *bytes = 0;
    return 0;
}

API int cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(void *handle, int mode, int fused,
                                                                 void *x, void *z, void *y,
                                                                 void *scale, void *activation,
                                                                 size_t *bytes) {
    return none(bytes);
}

API int cudnnGetBatchNormalizationBackwardExWorkspaceSize(void *handle, int mode, int fused,
                                                          void *x, void *y, void *dy, void *dz,
                                                          void *dx, void *scale, void *activation,
                                                          size_t *bytes) {
    return none(bytes);
}

API int cudnnGetBatchNormalizationTrainingExReserveSpaceSize(void *handle, int mode, int fused,
                                                             void *activation, void *x,
                                                             size_t *bytes) {
    return none(bytes);
}

API int cudnnGetCTCLossWorkspaceSize(void *handle, void *x, void *dx, void *labels,
                                     void *label_lengths, void *lengths, int algorithm, void *loss,
                                     size_t *bytes) {
    return none(bytes);
}

API int cudnnGetCTCLossWorkspaceSize_v8(void *handle, int algorithm, void *loss, void *x, void *dx,
                                        size_t *bytes) {
    return none(bytes);
}

API int cudnnDropoutGetStatesSize(void *handle, size_t *bytes) {
    *bytes = 1 << 20;
    return 0;
}

API int cudnnSetRNNDescriptor_v8(struct recurrent *layer, int algorithm, enum cell cell, int biases,
                                 int is_bidirectional, int input_mode, enum data_type type,
                                 int precision, int math, int32_t input, int32_t hidden,
                                 int32_t projection, int32_t layers) {
    *layer = (struct recurrent){
        .type = type,
        .gates = cell == LSTM ? 4 : (cell == GRU ? 3 : 1),
        .directions = is_bidirectional ? 2 : 1,
        .layers = (size_t)layers,
        .input = (size_t)input,
        .hidden = (size_t)hidden,
        .output = (size_t)(projection ? projection : hidden),
    };
    return 0;
}

API int cudnnSetRNNDataDescriptor(struct sequences *sequences, int type, int layout, int longest,
                                  int batch) {
    sequences->steps = (size_t)longest * (size_t)batch;
    return 0;
}

static size_t bytes_of(const struct recurrent *layer, size_t elements) {
    return elements * (layer->type == FLOAT ? 4 : (layer->type == DOUBLE ? 8 : 2));
}

// A cell is one layer in one direction. Its matrices are those of the gates for the input, then
// for the state, and then the projection.
static struct tensor matrix_of(const struct recurrent *layer, size_t cell, size_t matrix) {
    size_t input = cell < layer->directions ? layer->input : layer->output * layer->directions;
    size_t rows = matrix < 2 * layer->gates ? layer->hidden : layer->output;
    size_t columns = matrix < layer->gates ? input : layer->output;
    if (matrix == 2 * layer->gates)
        columns = layer->output == layer->hidden ? 0 : layer->hidden;
    return (struct tensor){layer->type, 3, {1, (int)rows, (int)columns}};
}

// The elements of all matrices before this one. The biases follow the last cell's.
static size_t matrices_before(const struct recurrent *layer, size_t cell, size_t matrix) {
    size_t each = 2 * layer->gates + 1;
    size_t elements = 0;
    for (size_t i = 0; i < cell * each + matrix; i++) {
        struct tensor earlier = matrix_of(layer, i / each, i % each);
        elements += (size_t)earlier.sizes[1] * (size_t)earlier.sizes[2];
    }
    return elements;
}

static size_t before_bias(const struct recurrent *layer, size_t cell, size_t bias) {
    return matrices_before(layer, layer->layers * layer->directions, 0) +
           (cell * 2 * layer->gates + bias) * layer->hidden;
}

API int cudnnGetRNNWeightSpaceSize(void *handle, const struct recurrent *layer, size_t *bytes) {
    *bytes = bytes_of(layer, before_bias(layer, layer->layers * layer->directions, 0));
    return 0;
}

API int cudnnGetRNNWeightParams(void *handle, const struct recurrent *layer, int32_t cell,
                                size_t bytes, char *weights, int32_t part, struct tensor *matrix,
                                void **matrix_address, struct tensor *bias, void **bias_address) {
    if (matrix)
        *matrix = matrix_of(layer, (size_t)cell, (size_t)part);
    if (matrix_address)
        *matrix_address =
            weights + bytes_of(layer, matrices_before(layer, (size_t)cell, (size_t)part));
    if (bias)
        *bias = (struct tensor){layer->type, 3, {1, (int)layer->hidden, 1}};
    if (bias_address)
        *bias_address = weights + bytes_of(layer, before_bias(layer, (size_t)cell, (size_t)part));
    return 0;
}

// The least that the arithmetic needs: one layer's gates to work in, and for a backward pass the
// gates and the state of every layer.
API int cudnnGetRNNTempSpaceSizes(void *handle, const struct recurrent *layer, int is_training,
                                  const struct sequences *sequences, size_t *workspace,
                                  size_t *reserve) {
    sim_guess("size", "cuDNN");
    size_t state = sequences->steps * layer->directions * layer->hidden;
    if (workspace)
        *workspace = bytes_of(layer, state * layer->gates);
    if (reserve)
        *reserve = is_training ? bytes_of(layer, state * (layer->gates + 1) * layer->layers) : 0;
    return 0;
}
