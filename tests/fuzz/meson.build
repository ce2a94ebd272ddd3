# `./dev fuzz` configures a build for this.
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable('fuzz', 'fuzz.c', '../../compiler/cli/translate.c', dependencies: compiler_dep,
    link_args: '-fsanitize=fuzzer')
endif
