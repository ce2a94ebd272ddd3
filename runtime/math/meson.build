runtime_sources += files('boost.cpp', 'cholesky.c', 'circular.c', 'curve.c', 'curve_integral.c',
  'dense.c', 'eigen.c', 'family.c', 'incomplete.c', 'inverse.c', 'special.c', 'squares.c',
  'gaussian/block.c', 'gaussian/factor.c', 'gaussian/iteration.c', 'gaussian/pattern.c')
runtime_sources += files('gaussian/colouring.c', 'gaussian/crossing.c',
  'gaussian/elimination.c', 'gaussian/rounding.c')
runtime_libraries += [cc.find_library('amd', static: true),
  cc.find_library('suitesparseconfig', static: true)]
runtime_sources += files('integral.c', 'repeats.c')
