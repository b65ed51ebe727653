# fish completion for reverify

function __reverify_words
    switch "$argv"
{{table}}        case '*'
            return 1
    end
end

function __reverify_offer
    set -l typed (commandline -opc)
    set -l command
    for word in $typed[2..]
        string match -q -- '-*' $word; and break
        __reverify_words $command $word >/dev/null; or break
        set -a command $word
    end
    __reverify_words $command $typed[-1]; or __reverify_words $command
end

complete -c reverify -a '(__reverify_offer)'
