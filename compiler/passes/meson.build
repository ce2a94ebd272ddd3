compiler_sources += files('adjoint.c', 'blocks.c', 'dots.c', 'effects.c', 'factor.c', 'fuse.c',
  'gradient.c', 'hoist.c', 'keys.c', 'logs.c', 'matrices.c', 'names.c', 'passes.c', 'place.c', 'promote.c',
  'quadratic_forms.c', 'share.c', 'sites.c', 'tidy.c', 'total.c', 'transpose.c',
  'work.c')
