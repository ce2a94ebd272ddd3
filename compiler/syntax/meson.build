compiler_sources += files('ast.c', 'diagnostics.c', 'habits.c', 'layout.c', 'load.c', 'parse.c')
compiler_libraries += dependency('libutf8proc')
