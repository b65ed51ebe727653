#compdef reverify

_reverify_words() {
    case $1 in
{{table}}    *) return 1 ;;
    esac
}

local command='' word
for word in ${words[2,CURRENT-1]}; do
    [[ $word == -* ]] || ! _reverify_words "${command:+$command }$word" > /dev/null && break
    command=${command:+$command }$word
done
local -a offered
offered=($(_reverify_words "$command ${words[CURRENT-1]}" || _reverify_words "$command"))
[[ $PREFIX == -* ]] || offered=(${offered:#-*})
compadd -a offered || _files
