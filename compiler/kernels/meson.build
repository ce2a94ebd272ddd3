compiler_sources += files('constant.c', 'frame.c', 'step.c')
