decoder_sources += files(
  'flow.c',
  'geometry.c',
  'lives.c',
  'model.c',
  'remainder.c',
  'step.c',
  'survey.c',
)
