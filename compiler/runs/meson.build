compiler_sources += files('inputs.c', 'opened.c', 'points.c', 'simulate.c')
