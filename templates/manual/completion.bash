# bash completion for reverify

_reverify_words() {
    case $1 in
{{table}}    *) return 1 ;;
    esac
}

_reverify() {
    local command='' word words
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == -* ]] || ! _reverify_words "${command:+$command }$word" > /dev/null && break
        command=${command:+$command }$word
    done
    words=$(_reverify_words "$command ${COMP_WORDS[COMP_CWORD - 1]}" || _reverify_words "$command")
    # An empty word most often stands for a file, so options are offered only after a dash.
    [[ $2 == -* ]] || words=$(tr ' ' '\n' <<< "$words" | grep -v '^-')
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}

complete -o default -F _reverify reverify
