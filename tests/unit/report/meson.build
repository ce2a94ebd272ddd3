unit_tests += [['figures', files('figures.c'), compiler_dep]]
