# Each folder adds to these.
compiler_sources = [grammar_sources]
compiler_libraries = [runtime_dep]
compiler_include = include_directories('.', '../grammar')

subdir('base')
subdir('syntax')
subdir('import')
subdir('algebra')
subdir('library')
subdir('model')
subdir('kernels')
subdir('rewrite')
subdir('plan')
subdir('passes')
subdir('lower')
subdir('emit')
subdir('runs')
subdir('report')
subdir('answers')
subdir('export')

compiler = static_library('bsmc', compiler_sources,
  include_directories: compiler_include, dependencies: compiler_libraries)
compiler_dep = declare_dependency(link_with: compiler, include_directories: compiler_include,
  dependencies: compiler_libraries)

subdir('jit')
subdir('cli')
