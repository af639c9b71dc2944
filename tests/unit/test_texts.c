#include "decoder/attribute/origin.h"
#include "decoder/names/numbering.h"
#include "decoder/util/functions.h"

#include <criterion/criterion.h>

Test(names, are_shortened) {
    cr_assert_str_eq(short_name("_ZN2ns4gemmIfEEvPT_"), "ns::gemm");
    cr_assert_str_eq(short_name("_ZNK3MNN5Layer3runEv.cold"), "MNN::Layer::run");
    cr_assert_str_eq(short_name("_ZN12_GLOBAL__N_15Layer3runEv"), "Layer::run");
    cr_assert_str_eq(class_of("MNN::Layer::run"), "Layer");
    cr_assert_str_eq(class_of("Net.forward.<locals>.inner"), "Net");
    cr_assert_null(class_of("ns::gemm"));
}

Test(layers, fold_only_whole_numbers) {
    cr_assert_str_eq(fold_layer("model.layers.17.mlp.fc1"), "model.layers.*.mlp.fc1");
    cr_assert_str_eq(fold_layer("Qwen25VL_VIT_layer_3_graph"), "Qwen25VL_VIT_layer_*_graph");
    cr_assert_str_eq(fold_layer("app.py:12"), "app.py:12");
}

Test(layers, fold_each_id_as_a_whole) {
    cr_expect_str_eq(fold_layer("request 05b6e6e3-07d4-4edc-8123-1193e6c3f339"), "request *");
    cr_expect_str_eq(fold_layer("request *-*-*-*-*"), "request *");
    cr_expect_str_eq(fold_layer("job 01ARZ3NDEKTSV4RRFFQ69G5FAV/3"), "job */*");
    cr_expect_str_eq(fold_layer("Qwen25VL7BVisionBlock"), "Qwen25VL7BVisionBlock");
}

Test(ranges, are_matched_by_their_outlines) {
    static const char *const pairs[][2] = {
        {"req-{n}", "req-2944b49f"},
        {"request {n}", "request 05b6e6e3-07d4-4edc-8123-1193e6c3f339"},
        {"epoch {n}", "Epoch 1/10"},
        {"iter{n}", "iter3"},
        {"*step {n}", "global_step=1200"},
        {"第{n}步", "第3步"},
        {"*layer {n}*", "layer_3"},
        {"*layer {n}*", "encoder.layer.3.mlp"},
    };
    for (size_t i = 0; i < GT_COUNT(pairs); i++)
        cr_expect(text_matches(outline_pattern(pairs[i][0]), outline_of(pairs[i][1]).words), "%s",
                  pairs[i][0]);
    cr_expect_not(text_matches(outline_pattern("step {n}"), outline_of("step size").words));
}

Test(texts, stay_plain_and_measure_wide_characters) {
    cr_assert_str_eq(text_clean("a\x1b\xff\xc2\x9b显", 8), "a???显");
    cr_assert_eq(text_width(text_pad("显存", 7)), 7);
    cr_assert_leq(text_width(text_fit("显存显存显存显存显存显存", 11)), 11);
}
