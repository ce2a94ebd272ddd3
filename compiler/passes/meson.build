compiler_sources += files('adjoint.c', 'blocks.c', 'effects.c', 'fuse.c', 'gradient.c', 'hoist.c',
  'keys.c', 'matrices.c', 'names.c', 'passes.c', 'place.c', 'reads.c', 'sites.c', 'sums.c', 'tidy.c',
  'transpose.c')
