compiler_sources += files('decide.c', 'loo.c', 'minimise.c', 'psis.c')
