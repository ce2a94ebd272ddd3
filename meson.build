project('bsmc', 'c', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['c_std=gnu11', 'cpp_std=c++17', 'buildtype=release', 'warning_level=2',
    'pkgconfig.relocatable=true'],
)

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-fno-math-errno',
  '-DBSM_VERSION="@0@"'.format(meson.project_version()), language: ['c', 'cpp'])

subdir('runtime')
subdir('grammar')
subdir('compiler')

# Meson puts a target in the folder that declares it, and this one belongs at the top.
# Models that the JIT compiles call the runtime inside it.
bsmc = executable('bsmc', cli_sources, dependencies: compiler_dep, link_depends: support,
  link_whole: has_jit ? runtime : [], export_dynamic: has_jit,
  install: true)

subdir('tests')
subdir('packaging')

install_data('LICENSE', 'THIRD-PARTY.md', install_dir: get_option('datadir') / 'doc' / 'bsmc')
