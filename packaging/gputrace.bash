# shellcheck shell=bash
# Completion for gputrace. Commands and options come from its own help.
_gputrace() {
    local current=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} words='' at
    for ((at = 2; at < COMP_CWORD; at++)); do
        if [[ $command =~ ^(run|fit)$ && ${COMP_WORDS[at]} == -- ]]; then
            if declare -F _command_offset >/dev/null; then _command_offset $((at + 1)); fi
            return
        fi
    done
    case $COMP_CWORD:$command:${COMP_WORDS[COMP_CWORD - 1]}:$current in
    1:*) words=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p') ;;
    *:*:*:-*) words=$("$1" "$command" --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\).*/\1/p') ;;
    *:--by:*) words='layer role library line stack' ;;
    *:--at:*) words='peak tensor-peak failure end' ;;
    *:--lang:*) words='en zh' ;;
    2:export:* | 2:demo:*) words=$("$1" "$command" --help | sed -n '1s/.*OPTIONS\] \[*\([a-z|-]*\).*/\1/p' | tr '|' ' ') ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _gputrace gputrace
