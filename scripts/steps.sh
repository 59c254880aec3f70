# shellcheck shell=bash
# For scripts that run several checks, go on after a failure, and end with a summary.

step_results=()
failed_steps=0

# usage: step NAME COMMAND...
step() {
  local name=$1 start=$SECONDS result=PASS
  shift
  printf '\n== %s\n' "$name"
  if ! "$@"; then
    result=FAIL
    failed_steps=$((failed_steps + 1))
  fi
  step_results+=("$result  $name ($((SECONDS - start)) s)")
}

# Fails if any step did.
summarise_steps() {
  printf '\n== Summary\n'
  printf '%s\n' "${step_results[@]}"
  ((failed_steps == 0))
}
