decoder_sources += files('lives.c', 'model.c', 'remainder.c', 'step.c')
