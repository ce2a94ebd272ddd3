runtime_sources += files(
  'closed.c',
  'help.c',
  'main.c',
  'options.c',
  'recorder.c',
  'resume.c',
  'sample.c',
  'schedule.c',
  'series.c',
  'verdict.c',
  'watch.c',
)
