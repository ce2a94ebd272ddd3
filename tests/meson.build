subdir('fuzz')

check = dependency('check', required: get_option('tests'))
python = find_program('python3', required: get_option('tests'))
foreach needed : [check, python, dependency('libRmath', required: get_option('tests')),
  dependency('gsl', required: get_option('tests'))]
  if not needed.found()
    subdir_done()
  endif
endforeach

subdir('unit')
subdir('oracle')
subdir('embed')

# Meson has no wildcards, so the runner lists the models; reconfigure after adding one.
runner = files('run_model.py')
foreach model : run_command(python, runner, '--list', check: true).stdout().split()
  test(model, python, args: [runner, bsmc, meson.current_source_dir() / 'models' / model + '.bsm'],
    suite: 'models', timeout: 300)
endforeach
test('command', python, args: [files('test_command.py'), bsmc], suite: 'models', timeout: 300)
if has_jit
  test('jit', python, args: [files('test_jit.py'), bsmc, 'Jit'], suite: 'models', timeout: 300)
endif
test('sampling', python, args: [files('test_sampling.py'), bsmc], suite: 'models', timeout: 300)
test('report', python, args: [files('test_report.py'), bsmc, 'Reports'], suite: 'models',
  timeout: 600)
test('answers', python, args: [files('test_answers.py'), bsmc], suite: 'models', timeout: 300)
test('hostile', python, args: [files('test_hostile.py'), bsmc], suite: 'models', timeout: 300)
test('tutorial', python, args: [files('test_tutorial.py'), bsmc], suite: 'models', timeout: 300)
test('import', python, args: [files('test_import.py'), bsmc], suite: 'models', timeout: 300)
