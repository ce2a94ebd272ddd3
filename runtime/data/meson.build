runtime_sources += files()
runtime_sources += files('checks.c')
