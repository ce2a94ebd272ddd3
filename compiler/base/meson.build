compiler_sources += files('session.c')

# stb_ds's hash shifts bytes into the sign bit of an int, which only -fwrapv defines.
compiler_libraries += declare_dependency(link_with: static_library('containers', 'containers.c',
  c_args: '-fwrapv', include_directories: compiler_include))
