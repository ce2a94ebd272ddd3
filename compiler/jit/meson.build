# The JIT is a module of its own, so that only `bsmc run` loads LLVM. It finds the session and the
# runtime in the program that loads it.
jit_wanted = get_option('llvm').require(
  host_machine.cpu_family() == 'x86_64' and not meson.is_cross_build(),
  error_message: 'the JIT is for native builds on x86-64')
# Older versions of Meson do not look for this version of LLVM by themselves.
llvm_config = find_program('llvm-config-19', required: jit_wanted)
clang = find_program('clang-19', required: jit_wanted)
zlib = dependency('zlib', required: jit_wanted)
zstd = dependency('libzstd', required: jit_wanted)
has_jit = llvm_config.found() and clang.found() and zlib.found() and zstd.found()
if has_jit
  llvm_headers = include_directories(
    run_command(llvm_config, '--includedir', check: true).stdout().strip(), is_system: true)
  has_jit = cc.has_header('llvm-c/LLJIT.h', include_directories: llvm_headers, required: jit_wanted)
endif
if not has_jit
  subdir_done()
endif

# Only the parts that are used, linked in: they load in 3 ms, and the shared library in 13.
llvm_archives = run_command(llvm_config, '--link-static', '--libfiles', 'bitwriter', 'linker',
  'orcjit', 'passes', 'x86codegen', check: true).stdout().split()
llvm = declare_dependency(include_directories: llvm_headers, dependencies: [zlib, zstd],
  link_args: [llvm_archives, '-Wl,--gc-sections,--exclude-libs,ALL',
    cc.get_supported_link_arguments('-Wl,-z,pack-relative-relocs')])

bitcodes = []
foreach lanes, needs : {'2': [], '4': ['-mavx2'], '8': ['-mavx512dq', '-mavx512vl']}
  bitcodes += custom_target(input: 'inlines.h', output: 'inline_' + lanes + '.bc',
    depend_files: runtime_headers,
    command: [clang, '-march=x86-64', needs, '-O2', '-fno-vectorize', '-fno-slp-vectorize',
      '-fno-unroll-loops', '-fno-math-errno', '-ffp-contract=fast', '-fno-strict-aliasing',
      '-fno-asynchronous-unwind-tables', '-I', meson.project_source_root() / 'runtime',
      '-emit-llvm', '-x', 'c', '-c', '@INPUT@', '-o', '@OUTPUT@'])
endforeach
embedded = custom_target(input: ['embed.S', bitcodes], output: 'embed.o',
  command: [clang, '-I', '@OUTDIR@', '-c', '@INPUT0@', '-o', '@OUTPUT@'])

jit_sources = [files('call.c', 'code.c', 'jit.c', 'machine.c', 'module.c', 'support.c', 'value.c'),
  embedded]
