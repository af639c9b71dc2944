decoder_sources += files(
  'answer.c',
  'family.c',
  'input.c',
  'landlock.c',
  'outcome.c',
  'overlay.c',
  'sandbox.c',
  'search.c',
  'watch.c',
)
