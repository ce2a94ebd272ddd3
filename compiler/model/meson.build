compiler_sources += files('density.c')
