shim_sources += files('tensorflow.c')
