runtime_sources += files('continuous.c', 'discrete.c', 'multivariate.c', 'rng.c', 'truncated.c')
