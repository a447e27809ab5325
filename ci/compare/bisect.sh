# shellcheck shell=bash disable=SC2034,SC2154
# The search of --bisect. Part of compare.sh, whose variables it shares.
#
# A commit is only ever measured against one of its own ancestors. git bisect would hold a branch to
# GOOD, and blame it for lacking a gain that came after it forked.

declare -A builds=() why_skipped=()
attempts=3 cases_sought=0

in_repository() { git -C "$repository" "$@"; }
title() { in_repository log -1 --no-show-signature --format='%h %<(50,trunc)%s' "$1" | tr -d '\000-\037\177'; }
log_of() { echo "$out/bisect/$1.log"; }

# attempt COMMIT COMMAND...: runs it into that commit's log, and sets `status`. As a condition, a
# command would go on after a failure.
attempt() {
  set +e
  (set -e && "${@:2}") &>>"$(log_of "$1")"
  status=$?
  set -e
}

build_once() {
  [[ -z ${builds[$1]:-} ]] || return 0
  attempt "$1" build_commit "$1" "$scratch/$1.so"
  builds[$1]=$((status == 0))
}

measure_pair() {
  prepare_out
  cp -P --remove-destination "$scratch/$1.so" "$head_pack"
  cp -P --remove-destination "$scratch/$2.so" "$base_pack"
  measure "$out/results.json"
  judge --paired
}

# step COMMIT ANCESTOR: sets `outcome` to slower, pass or the reason for neither, and with the first
# two, `change`, `slower_count` and `slower_filter`.
step() {
  local try_number
  outcome='does not build' change=''
  build_once "$1"
  build_once "$2"
  ((builds[$2])) || outcome='has no ancestor that builds'
  for ((try_number = 0; builds[$1] && builds[$2] && try_number < attempts; ++try_number)); do
    attempt "$1" measure_pair "$1" "$2"
    if ((status == 4 || status > 128)); then cat "$(log_of "$1")" >&2 && exit "$status"; fi
    outcome='does not run' change=''
    ((status == 0)) || break
    python3 -B "$scripts/compare/verdicts.py" "$out" "$cases_sought" >"$scratch/outcome" || exit 2
    IFS=$'\t' read -r outcome change slower_count slower_filter <"$scratch/outcome"
    [[ $outcome == 'too noisy' ]] || break
  done
  why_skipped[$1]=$outcome
  say "$(title "$1")  against ${2:0:7}: $outcome${change:+, $change}"
}

# lineage ANCESTOR COMMIT: one chain of commits from the first to the second, by first parents
# where they lead there.
lineage() {
  local -A parents=([$1]='')
  local commit others parent
  while read -r commit others; do parents[$commit]=$others; done \
    < <(in_repository rev-list --ancestry-path --parents "$1..$2")
  commit=$2
  while [[ $commit != "$1" ]]; do
    echo "$commit"
    for parent in ${parents[$commit]}; do [[ -z ${parents[$parent]+known} ]] || break; done
    commit=$parent
  done | tac | cat <(echo "$1") -
}

# Sets `next` to the middle of the longest stretch of untried commits; empty if there is none.
# Commits that do not build come in runs, which this leaves quickly.
choose_next() {
  local previous=$low longest=1 index
  next=''
  for index in "${!tried[@]}"; do
    ((index > low && index <= high)) || continue
    if ((index - previous > longest)); then longest=$((index - previous)) next=$(((index + previous) / 2)); fi
    previous=$index
  done
}

# search ANCESTOR SLOWER_COMMIT: sets `suspects`, oldest first, and `before`, the last commit that
# passed. `unsearched` lists the merged branches that could not be judged.
search() {
  local chain tried=() low=0 high next index parent fork
  mapfile -t chain < <(lineage "$1" "$2")
  high=$((${#chain[@]} - 1))
  tried[high]=1
  while choose_next && [[ $next ]]; do
    tried[next]=1
    step "${chain[next]}" "$1"
    case $outcome in
      slower) high=$next ;;
      pass) low=$next ;;
    esac
  done
  suspects=("${chain[@]:low+1:high-low}") before=${chain[low]} unsearched=()

  for ((index = low + 1; index <= high; ++index)); do
    for parent in $(in_repository rev-parse "${chain[index]}^@"); do
      fork=$(in_repository merge-base "${chain[index - 1]}" "$parent") || continue
      [[ $fork != "$parent" ]] || continue
      step "$parent" "$fork"
      if [[ $outcome == slower ]]; then
        search "$fork" "$parent"
        return
      fi
      [[ $outcome == pass ]] || unsearched+=("$parent")
    done
  done
}

# Prints a line, which also opens the summary.
conclude() {
  echo "$*"
  printf '%s\n\n' "$*" >>"$scratch/conclusion"
}

report_suspects() {
  local commit
  if ((${#suspects[@]} + ${#unsearched[@]} == 1)); then
    conclude "The first slower commit is ${suspects[0]}."
    in_repository log -1 --no-show-signature --format='  %s%n  %an, %as' "${suspects[0]}" | tr -d '\000-\011\013-\037\177'
    [[ $outcome == slower ]] ||
      conclude "Against its parent alone it is not judged slower, so earlier commits share the loss."
    return
  fi
  conclude "The answer is open: skipped commits hide the first slower one. It is one of these:"
  for commit in "${suspects[@]::${#suspects[@]}-1}"; do conclude "- $commit (${why_skipped[$commit]})"; done
  conclude "- ${suspects[-1]} (slower)"
  for commit in "${unsearched[@]}"; do
    conclude "- the merged branch that ends in $commit (${why_skipped[$commit]})"
  done
}

# find_slower_commit GOOD BAD
find_slower_commit() {
  local good bad=$2 commit
  good=$(in_repository merge-base "$1" "$bad") ||
    die "${refs[0]} and ${refs[1]} have no common ancestor; a shallow clone must fetch more history"
  [[ $good != "$bad" ]] || die "${refs[1]} is not later than ${refs[0]}; name the good commit first"
  [[ $good == "$1" ]] || say "${refs[0]} is on another branch, so the search starts where they fork"
  trap 'exit 130' INT
  trap 'exit 143' TERM
  build_project all
  prepare_sides
  bench_flags+=("--against=$base_pack")
  mkdir -p -- "$out/bisect"
  find "$(realpath -- "$out/bisect")" -maxdepth 1 -regextype posix-extended -regex '.*/[0-9a-f]{40,}\.log' -delete

  for commit in "$good" "$bad"; do
    build_once "$commit"
    ((builds[$commit])) || { cat -- "$(log_of "$commit")" >&2 && die "${commit:0:7} does not build"; }
  done
  step "$bad" "$good"
  if [[ $outcome != slower ]]; then
    cat -- "$(log_of "$bad")" >&2
    [[ $outcome != 'does not run' ]] || exit 2
    [[ $outcome != 'too noisy' ]] || exit 3
    echo "No case is slower in ${bad:0:7} than in ${good:0:7}, so there is nothing to search for."
    exit 1
  fi
  say "Searching on the cases that are slower: $slower_count"
  filter=("--benchmark_filter=$slower_filter") cases_sought=$slower_count
  search "$good" "$bad"

  # The reports that stay are those of the change that was found.
  step "${suspects[-1]}" "$before"
  [[ ! -f $out/verdicts.json ]] || explain_in_summary
  report_suspects
  [[ $outcome != slower ]] || ((slower_count == cases_sought)) ||
    conclude "That accounts for $slower_count of $cases_sought slower cases. Search on from it for the others."
  [[ ! -f $out/summary.md ]] || cat -- "$out/summary.md" >>"$scratch/conclusion"
  cp -- "$scratch/conclusion" "$out/summary.md"
  say "Results, reports and each commit's log are in $out"
  exit $((${#suspects[@]} + ${#unsearched[@]} == 1 ? 0 : 3))
}
