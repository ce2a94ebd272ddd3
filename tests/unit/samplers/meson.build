unit_tests += [['sampler', files('test_sampler.c', 'toy.c'), [runtime_dep]]]
