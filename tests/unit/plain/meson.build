unit_tests += [
  ['evaluate', files('evaluate.c'), compiler_dep],
  ['model_density', files('density.c'), compiler_dep],
  ['print', files('print.c'), compiler_dep],
  ['integral', files('integral.c'), runtime_dep],
]
