cli_sources = files('cache.c', 'cli.c', 'cluster.c', 'compile.c', 'main.c', 'report.c', 'run.c', 'summary.c',
  'toolchain.c', 'translate.c')
cli_sources += files('compare.c', 'estimate.c', 'evidence.c', 'export.c', 'import.c', 'query.c')

# What bsmc builds models with: the headers, and the whole runtime prelinked into one object.
support_folder = get_option('libdir') / 'bsmc'
support = [custom_target(input: runtime, output: 'bsm_runtime.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-Wl,--whole-archive', '@INPUT@',
    '-Wl,--no-whole-archive', '-l:libamd.a', '-l:libsuitesparseconfig.a', '-o', '@OUTPUT@'],
  install: true, install_dir: support_folder)]
foreach file : runtime_headers + runtime_entry + fit_header
  support += import('fs').copyfile(file, install: true, install_dir: support_folder)
endforeach

if has_jit
  jit_module = shared_module('bsm_jit', jit_sources, name_prefix: '', link_language: 'cpp',
    include_directories: [compiler_include, runtime_include], dependencies: llvm,
    gnu_symbol_visibility: 'hidden', install: true, install_dir: support_folder)
  support += jit_module
endif

# Only executables built with --mpi link this.
if mpi.found()
  support += static_library('bsm_cluster', cluster_sources, include_directories: runtime_include,
    dependencies: mpi.partial_dependency(compile_args: true, includes: true).as_system(),
    install: true, install_dir: support_folder)
  support += import('fs').copyfile(cluster_header, install: true, install_dir: support_folder)
endif

model_flags = ['-pipe', '-pthread']
default_cc = 'cc'
if get_option('b_sanitize') != 'none'
  model_flags += ['-g', '-fsanitize=' + get_option('b_sanitize')]
  default_cc = cc.cmd_array()[-1]
endif
if get_option('b_coverage')
  model_flags += '--coverage'
endif

installed = support_folder
foreach part : get_option('bindir').split('/')
  installed = '..' / installed
endforeach

cli_sources += configure_file(input: 'config.h.in', output: 'config.h', configuration: {
  'installed': installed,
  'cc': default_cc,
  'native': cc.has_argument('-march=native') ? '-march=native' : '-mcpu=native',
  'flags': '", "'.join(model_flags),
})
