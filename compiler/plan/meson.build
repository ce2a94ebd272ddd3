compiler_sources += files('concave.c', 'conjugate.c', 'descriptor.c', 'explain.c', 'gaussian.c', 'mixture.c',
  'plan.c', 'sweep.c', 'target.c')
