unit_tests += [
  ['summary', files('reference.c', 'summary.c'), runtime_dep],
]
