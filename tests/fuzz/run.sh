#!/usr/bin/env bash
# run.sh FUZZER SECONDS [TARGET...]: fuzzes each target for that long. The inputs that it learns
# from, and any that fail, stay in a folder named after the target, beside the fuzzer.
set -euo pipefail
fuzzer=$(realpath "$1")
seconds=$2
targets=("${@:3}")
((${#targets[@]})) || targets=(model expression table dump json run bugs)
tests=$(realpath "$(dirname "$0")/..")

seed() {
  case $1 in
    model)
      for model in "$tests"/../models/*.bsm "$tests"/models/*.bsm; do
        grep -v '^#' "$model" >"corpus/${model##*/}"
      done
      ;;
    bugs) cp "$tests"/bugs/*.bug corpus ;;
    expression)
      echo 'sum(a[g[i]] * x[i]^2 for i in 1..n if g[i] == "p") > mean(y[2..n])' >corpus/1
      echo 'if 0 < z <= s then matmul(X, transpose(X))[:, 1] else softmax([1e3, -pi])' >corpus/2
      echo 'log_cdf(Gamma(s, rate = 2), sd(x)) + log_density(Poisson(s), size(k))' >corpus/3
      echo 'if missing(y[1]) then diag(inverse(X)) else [j^2 for j in 1..2]' >corpus/4
      ;;
    table)
      printf 'x,y,k,g\n1.5,NA,3,"a ""b"""\n-2e3,0.25,4,c\n' >corpus/1
      printf '\xef\xbb\xbf# note\r\n"";x;y;k;g\r\n1;1,5;;TRUE;2\r\n' >corpus/2
      printf 'x\ty\tk\tg\tX[1]\tX.2\n1\t2\t3\t4\t5\t6\n1\t2\t3\t4\t5\t6\n' >corpus/3
      printf 'x,y,k,g,w\n1,2,3,a,5\n1,2,3,b,6\n1,2,3,a,5\n' >corpus/4
      ;;
    dump)
      echo 'x <- c(1.5, -Inf); "y" <- c(NA, 2); k <- 1:2; g <- c("a", "b")
X <- structure(c(1L, 2, 3, 4), .Dim = c(2, 2))' >corpus/1
      echo 'list(x = numeric(0), y = rep(1, 0), k = integer(0), g = c(), s = 1e-3,
X = structure(.Data = c(1, 2), .Dim = c(2, 1)))' >corpus/2
      echo 'x <- 1:2; y <- 1:2; k <- 1:2; w <- c(a = 1, b = 20)
g <- structure(1:2, levels = c("a", "b"), class = "factor")' >corpus/3
      ;;
    json)
      echo '{"x": [1.5, "Inf"], "y": [null, 2], "k": [true, 2], "g": ["\u00e9", 1],
"X": [[1], [2]]}' >corpus/1
      echo '[{"x": 1, "y": 2, "k": 3, "g": "a"}, {"x": 1, "k": 3, "g": "b"}]' >corpus/2
      echo '{"x": [1], "y": [2], "k": [3], "g": ["a"], "w": {"a": 1, "b": 20}}' >corpus/3
      ;;
    run)
      cp -rT "$tests/fixtures/run-version-1" run
      cat run/run.json <(printf '\f') run/data.json <(printf '\f') run/draws/y.npy >corpus/1
      LC_ALL=C sed 's/data y\[n]/&, x[n]/; s/θ\[town\[i]]/& + x[i]/; s/"n": 4,/& "x": [1, 2.5, 4, 7],/' \
        corpus/1 >corpus/2
      ;;
  esac
}

# The names of the library, which the fuzzer would be slow to guess.
sed -En 's/^(fn|distribution) (\w+).*/"\2("/p' "$tests"/../compiler/library/*.bsm >"${fuzzer%/*}/words"

status=0
for target in "${targets[@]}"; do
  mkdir -p "${fuzzer%/*}/$target/corpus"
  cd "${fuzzer%/*}/$target"
  seed "$target"
  # A session outlasts an input, so leaks are sought at the end and not after each.
  if "$fuzzer" "--$target" -max_total_time="$seconds" -timeout=30 -max_len=6000 -len_control=20 \
    -dict=../words -detect_leaks=0 corpus 2>log; then
    echo "$target: $(tail -n 1 log)"
  else
    grep -v '^#' log >&2
    status=1
  fi
done
exit "$status"
