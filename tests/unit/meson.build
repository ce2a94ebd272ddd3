# Each folder adds [name, sources, further dependencies] for each of its test programs. A program
# defines `Suite *test_suite(void)`.
unit_tests = []

subdir('front')
subdir('algebra')
subdir('plain')
subdir('passes')
subdir('lower')
subdir('math')
subdir('data')
subdir('samplers')
subdir('results')
subdir('report')

unit_main = static_library('unit_main', 'main.c', dependencies: check)
foreach unit : unit_tests
  test(unit[0], executable('test_' + unit[0], unit[1], link_with: unit_main,
    dependencies: [check, unit[2]], build_by_default: false), suite: 'unit', timeout: 300)
endforeach
