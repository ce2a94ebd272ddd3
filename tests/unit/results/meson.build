unit_tests += [
  ['saving', files('saving.c'), runtime_dep],
  ['schedule', files('schedule.c'), runtime_dep],
  ['summary', files('reference.c', 'summary.c'), runtime_dep],
]
