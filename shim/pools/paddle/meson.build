shim_sources += files('paddle.c')
