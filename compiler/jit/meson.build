# The JIT is a module of its own, so that only `bsmc run` loads LLVM. It finds the session and the
# runtime in the program that loads it.
jit_wanted = get_option('llvm').require(
  host_machine.cpu_family() == 'x86_64' and not meson.is_cross_build(),
  error_message: 'the JIT is for native builds on x86-64')
# Older versions of Meson do not look for this version of LLVM by themselves.
llvm_config = find_program('llvm-config-19', required: jit_wanted)
clang = find_program('clang-19', required: jit_wanted)
has_jit = llvm_config.found() and clang.found()
if has_jit
  llvm_folders = run_command(llvm_config, '--includedir', '--libdir', check: true).stdout().split()
  llvm_headers = include_directories(llvm_folders[0], is_system: true)
  llvm_library = cc.find_library('LLVM-19', dirs: llvm_folders[1], has_headers: 'llvm-c/LLJIT.h',
    header_include_directories: llvm_headers, required: jit_wanted)
  has_jit = llvm_library.found()
endif
if not has_jit
  subdir_done()
endif
llvm = declare_dependency(dependencies: llvm_library, include_directories: llvm_headers)

bitcodes = []
foreach lanes, needs : {'2': [], '4': ['-mavx2'], '8': ['-mavx512dq', '-mavx512vl']}
  bitcodes += custom_target(input: 'inline.c', output: 'inline_' + lanes + '.bc',
    depend_files: runtime_headers,
    command: [clang, '-march=x86-64', needs, '-O2', '-fno-vectorize', '-fno-slp-vectorize',
      '-fno-unroll-loops', '-fno-math-errno', '-ffp-contract=fast', '-fno-strict-aliasing',
      '-fno-asynchronous-unwind-tables', '-I', meson.project_source_root() / 'runtime',
      '-emit-llvm', '-c', '@INPUT@', '-o', '@OUTPUT@'])
endforeach
embedded = custom_target(input: ['embed.S', bitcodes], output: 'embed.o',
  command: [clang, '-I', '@OUTDIR@', '-c', '@INPUT0@', '-o', '@OUTPUT@'])

jit_sources = [files('call.c', 'code.c', 'jit.c', 'machine.c', 'module.c', 'support.c', 'value.c'),
  embedded]
