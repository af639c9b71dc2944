shim_sources += files('jax.c', 'symbols.c')
