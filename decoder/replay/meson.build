decoder_sources += files(
  'all.c',
  'failures.c',
  'keepers.c',
  'ledger_copy.c',
  'plot.c',
  'process.c',
  'track.c',
)
