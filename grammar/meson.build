grammar_sources = []
foreach language : ['', 'bugs_']
  parser = language + 'parser'
  lexer = language + 'lexer'
  grammar_sources += [
    custom_target(parser, input: parser + '.y', output: [parser + '.c', parser + '.h'],
      command: [find_program('bison'), '-Wall', '-Werror', '--defines=@OUTPUT1@', '-o', '@OUTPUT0@',
        '@INPUT@']),
    custom_target(lexer, input: lexer + '.re', output: lexer + '.c',
      command: [find_program('re2c'), '-W', '--no-generation-date', '-o', '@OUTPUT@', '@INPUT@']),
  ]
endforeach
