unit_tests += [['identities', files('identities.c'), [compiler_dep]]]
