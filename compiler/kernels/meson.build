compiler_sources += files('constant.c', 'frame.c', 'replay.c', 'step.c')
compiler_sources += files('checks.c', 'declarations.c', 'descriptor.c', 'elements.c', 'fitted.c', 'forward.c', 'gaps.c',
  'normalise.c', 'prepare.c', 'reach.c', 'supports.c', 'zero_density.c')
