decoder_sources += files(
  'torch_contents.c', 'torch_events.c', 'torch_history.c', 'torch_sites.c', 'torch_snapshot.c', 'unpickle.c',
)
