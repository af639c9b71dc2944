shim_sources += files('onnxruntime.c', 'builds.c')
