compiler_sources += files('c.c', 'c_value.c', 'quote.c', 'wrap.c')
compiler_libraries += dependency('libutf8proc')
