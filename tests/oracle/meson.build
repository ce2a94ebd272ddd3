oracle_library = static_library('oracle', 'checks.c', 'conditionals.c', 'draws.c', 'forward.c',
  'specimen.c', 'targets.c',
  'updates.c', '../../compiler/cli/translate.c',
  c_args: ['-DRUNTIME_FOLDER="@0@"'.format(meson.project_source_root() / 'runtime'),
    '-DJIT_MODULE="@0@"'.format(has_jit ? jit_module.full_path() : 'bsm_jit.so')],
  dependencies: [compiler_dep, dependency('gsl')], build_by_default: false)
oracle = executable('oracle', 'main.c', link_with: oracle_library, link_whole: runtime,
  dependencies: compiler_dep, export_dynamic: true, link_depends: has_jit ? jit_module : [],
  build_by_default: false)

test('random', python,
  args: [files('../random/soak.py'), oracle, '--count=40', '--sample-every=4', '--ask-every=4'],
  suite: 'oracle', timeout: 900)

test('spilled_mask', oracle, args: files('spilled_mask.bsm', 'spilled_mask.json'), suite: 'oracle')
foreach way : has_jit ? [[], ['-jit4']] : [[]]
  test('large_matrix' + ''.join(way), oracle,
    args: files('../bench/smooth.bsm', 'large_matrix.json') + way, suite: 'oracle')
endforeach
test('columns', oracle, args: files('columns.bsm'), suite: 'oracle')
test('corners', oracle, args: files('corners.bsm'), suite: 'oracle')
test('shortcuts', oracle, args: files('shortcuts.bsm', 'shortcuts.json'), suite: 'oracle')
if has_jit
  test('joined_masks', oracle, args: files('joined_masks.bsm') + ['x=[0.59,-0.46,-0.08]', '-jit'],
    suite: 'oracle')
endif

# Every example, with the data file of the same name.
fs = import('fs')
examples = meson.project_source_root() / 'models'
turn = 0
foreach name : run_command('ls', examples, check: true).stdout().split()
  if name.endswith('.bsm')
    files = [examples / name]
    foreach suffix : ['.csv', '.json']
      if fs.exists(fs.replace_suffix(files[0], suffix))
        files += fs.replace_suffix(files[0], suffix)
      endif
    endforeach
    test(fs.stem(name), oracle, args: files, suite: 'oracle', timeout: 300)
    if has_jit
      # The widths of vector take turns.
      turn = (turn + 1) % 3
      test(fs.stem(name) + ' by the JIT', oracle, args: files + ['-jit', '-jit4', '-jit2'][turn],
        suite: 'oracle', timeout: 300)
    endif
  endif
endforeach
