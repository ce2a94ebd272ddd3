runtime_sources += files('error.c')
