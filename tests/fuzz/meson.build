# It links only in the build that `./dev fuzz` configures. Any other has it for clang-tidy's sake.
executable('fuzz', 'fuzz.c', '../../compiler/cli/translate.c', dependencies: compiler_dep,
  link_args: '-fsanitize=fuzzer', build_by_default: false)
