shim_sources += files('guesses.c', 'ranges.c')
