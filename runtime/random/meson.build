runtime_sources += files('continuous.c', 'discrete.c', 'multivariate.c', 'rng.c', 'truncated.c')
runtime_sources += files('search.c')
