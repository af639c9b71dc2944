shim_sources += files('mnn.c')
