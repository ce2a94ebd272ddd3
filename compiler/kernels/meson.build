compiler_sources += files()
compiler_sources += files('step.c')
