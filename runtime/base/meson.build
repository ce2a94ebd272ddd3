runtime_sources += files('error.c')
runtime_sources += files('pool.c')
