front_support = declare_dependency(sources: files('support.c'), dependencies: compiler_dep,
  compile_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()))
unit_tests += [
  ['front_messages', files('messages.c'), front_support],
  ['front_meaning', files('meaning.c'), front_support],
  ['front_library', files('library.c'), [front_support, dependency('libRmath'), dependency('gsl')]],
]
