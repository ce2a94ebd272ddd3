compiler_sources += files('library.c', 'reference.c')
compiler_sources += custom_target('library_text', output: 'library_text.h', capture: true,
  input: ['embed.sed', 'functions.bsm', 'distributions.bsm'],
  command: [find_program('sed'), '-f', '@INPUT@'])
