unit_tests += [
  ['runtime_base', files('base.c'), runtime_dep],
  ['data_formats', files('formats.c', 'toy.c'), runtime_dep],
  ['data_instance', files('instance.c', 'toy.c'), runtime_dep],
]
