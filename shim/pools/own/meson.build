shim_sources += files('own.c')
