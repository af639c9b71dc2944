shim_sources += files('ggml.c')
