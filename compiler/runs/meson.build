compiler_sources += files('asked.c', 'inputs.c', 'integral.c', 'opened.c', 'points.c',
  'pointwise.c', 'simulate.c', 'strips.c', 'tables.c')

# Vectors have their width when they are compiled, so this file is compiled once for each.
strip_widths = {'strip_math_plain': []}
if host_machine.cpu_family() == 'x86_64'
  strip_widths += {'strip_math_avx2': ['-mavx2', '-mfma'],
    'strip_math_avx512': ['-mavx512f', '-mavx512dq', '-mfma']}
endif
foreach name, flags : strip_widths
  compiler_libraries += declare_dependency(link_with: static_library(name, 'strip_math.c',
    c_args: flags + ['-DSTRIP_MATH=' + name, '-ffp-contract=fast'],
    include_directories: [compiler_include, runtime_include]))
endforeach
