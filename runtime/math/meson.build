runtime_sources += files('boost.cpp', 'cholesky.c', 'circular.c', 'curve.c', 'curve_integral.c',
  'dense.c', 'eigen.c', 'incomplete.c', 'inverse.c', 'special.c')
