# shellcheck shell=bash
# Bash completion for bsmc. The words come from its help, so they follow the installed version.

_bsmc_words() {
  local bsmc=$1 typed=$2
  if [[ ${COMP_WORDS[1]} == run ]] && ((COMP_CWORD > 2)); then
    local help
    help=$("$bsmc" run "${COMP_WORDS[2]}" --help 2>/dev/null)
    if [[ $3 == --method ]]; then
      sed -n 's/^ *--method NAME//; T; s/(.*//; s/,\| or / /g; p' <<<"$help"
    elif [[ $typed == -* ]]; then
      grep -o -- '^ *--[a-z-]*' <<<"$help"
    elif ((COMP_CWORD == 3)); then
      sed -n '/^Commands/,/^$/s/^  \([a-z]*\).*/\1/p' <<<"$help"
    fi
  elif [[ $typed == -* ]]; then
    "$bsmc" --help | grep -o -- '--[a-z][a-z-]*' | sort -u
  elif ((COMP_CWORD == 1)); then
    "$bsmc" --help | sed -n 's/^  bsmc \([a-z]\+\).*/\1/p'
  fi
}

_bsmc() {
  mapfile -t COMPREPLY < <(
    compgen -W "$(_bsmc_words "$@")" -- "$2"
    [[ $3 == --method ]] || compgen -f -- "$2"
  )
}

complete -o filenames -F _bsmc bsmc
