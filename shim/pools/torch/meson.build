shim_sources += files('autograd.c', 'keepers.c', 'nodes.c', 'shapes.c', 'steps.c', 'tensor.c', 'torch.c', 'training.c')
