compiler_sources += files('session.c')
