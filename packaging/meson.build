# What is installed besides bsmc and its runtime.
share = get_option('datadir') / 'bsmc'

install_headers(fit_header)
install_data('completion.bash', rename: 'bsmc',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions')
install_man(configure_file(input: 'bsmc.1.in', output: 'bsmc.1',
  configuration: {'version': meson.project_version()}))

install_subdir('../docs', strip_directory: true,
  install_dir: get_option('datadir') / 'doc' / 'bsmc')
install_subdir('../models', strip_directory: true, install_dir: share / 'examples')
install_data('c/example.c', install_dir: share / 'examples')
install_subdir('python', install_dir: share, exclude_directories: ['bsm/__pycache__'])
install_subdir('r', install_dir: share)
install_subdir('editor', install_dir: share)

pkgconfig = import('pkgconfig')
pkgconfig.generate(name: 'bsmc', description: 'The interface of models built by bsmc --shared')
runtime_folder = '${prefix}' / support_folder
pkgconfig.generate(name: 'bsmc-runtime', description: 'What the output of bsmc --emit-c needs',
  extra_cflags: ['-I' + runtime_folder, '-fno-math-errno'],
  libraries: [runtime_folder / 'bsm_runtime.o', '-lm', '-pthread'])
