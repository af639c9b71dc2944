# shellcheck shell=bash
headers=$RMM/../../../cuda12/nvidia
c++ -std=c++17 -O1 -fno-optimize-sibling-calls -w -DLIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE -DFMT_HEADER_ONLY -DSPDLOG_FMT_EXTERNAL \
    -I"$RMM" -I"$RMM/rapids" -I"$RMM/rapids/libcudacxx" -I"$headers/cuda_runtime/include" -I"$headers/cuda_nvcc/include" \
    joins.cpp "$SIM/cuda12/libcudart.so.12" -Wl,-rpath,"$SIM/cuda12" -Wl,--unresolved-symbols=ignore-all -o joins
