runtime_sources += files('context.c', 'error.c', 'file.c', 'json_events.c', 'json_tree.c',
  'json_write.c', 'number.cpp', 'pool.c', 'suggest.c', 'text.c')

runtime_libraries += dependency('dragonbox', method: 'cmake', modules: 'dragonbox::dragonbox',
  include_type: 'system').partial_dependency(includes: true, compile_args: true)

# YAJL's parser goes inside our archive, so that a model links against that and the C library alone.
cc.find_library('yajl_s', static: true, has_headers: 'yajl/yajl_parse.h')
runtime_sources += custom_target(output: 'yajl.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-Wl,-u,yajl_parse', '-lyajl_s', '-o', '@OUTPUT@'])
