check = dependency('check')

subdir('unit')
