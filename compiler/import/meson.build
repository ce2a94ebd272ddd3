compiler_sources += files('bounds.c', 'declare.c', 'expression.c', 'given.c', 'import.c', 'print.c',
  'relation.c', 'survey.c', 'template.c', 'traits.c', 'vocabulary.c')
