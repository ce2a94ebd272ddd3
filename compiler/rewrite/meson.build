compiler_sources += files('chain.c', 'conditional.c', 'coordinates.c', 'elements.c', 'finite.c', 'gaps.c', 'joint.c', 'remove.c',
  'squares.c', 'standardise.c', 'statistics.c', 'transform.c')
compiler_sources += files('columns.c', 'limits.c', 'merge.c')
compiler_sources += files('intercept.c')
compiler_sources += files('series.c')
compiler_sources += files('rows.c', 'shares.c')
