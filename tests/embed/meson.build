# Each program links against a shared model, as a user's would.
hosts = {}
foreach host : [
  ['groups', 'groups.bsm', 'fit.c', [check, dependency('threads'), cc.find_library('m')], unit_main],
  ['exoplanet', '../../models/exoplanet.bsm', '../../packaging/c/example.c', [], []],
]
  model = custom_target(input: host[1], output: 'lib@0@.so'.format(host[0]),
    command: [bsmc, '@INPUT@', '--shared', '-o', '@OUTPUT@'])
  hosts += {host[0]: executable('host_' + host[0], host[2], dependencies: host[3],
    link_with: host[4], include_directories: [runtime_include, include_directories('../unit')],
    link_args: ['-L' + meson.current_build_dir(), '-l' + host[0]], link_depends: model,
    build_rpath: '$ORIGIN', build_by_default: false)}
endforeach

test('embedding', hosts['groups'], suite: 'models', timeout: 300)
test('embedding_example', python, args: [files('test_example.py'), hosts['exoplanet']],
  suite: 'models', timeout: 300)
