compiler_sources += files('density.c')
compiler_sources += files('branch.c')
