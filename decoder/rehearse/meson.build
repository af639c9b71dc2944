decoder_sources += files(
  'answer.c',
  'family.c',
  'landlock.c',
  'outcome.c',
  'overlay.c',
  'sandbox.c',
  'search.c',
  'watch.c',
)
