#compdef gputrace
# Commands and options come from gputrace's own help.
local -a choices
local dashes=${words[(i)--]}
if (( CURRENT == 2 )); then
    choices=(${(f)"$($words[1] --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) */\1:/p')"})
    _describe command choices
elif [[ $words[2] == (run|fit) ]] && (( dashes < CURRENT )); then
    shift $dashes words
    (( CURRENT -= dashes ))
    _normal
elif [[ $words[CURRENT] == -* ]]; then
    choices=(${(f)"$($words[1] $words[2] --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\) [^ ]* */\1:/p')"})
    _describe option choices
else
    case $CURRENT:$words[CURRENT-1] in
        *:--by) compadd layer role library line stack ;;
        *:--at) compadd peak tensor-peak failure end ;;
        *:--lang) compadd en zh ;;
        3:export | 3:demo) compadd ${(s:|:)"$($words[1] $words[2] --help | sed -n '1s/.*OPTIONS\] \[*\([a-z|-]*\).*/\1/p')"} ;;
        *) _files ;;
    esac
fi
