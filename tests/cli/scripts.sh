# shellcheck shell=bash disable=SC2154
# st5grep and st5less.

test_st5grep_answers_as_grep_does() {
    mkdir plain packed
    head -n 300 text > plain/a
    tail -n 300 text > plain/b
    printf 'one\n-two\n' > plain/c
    st5z < plain/a > packed/a
    st5z < plain/b > packed/b
    cp plain/c packed/c
    echo two > patterns
    local line words
    for line in 'the a' 'the a b' '-hin The a b' '-c the a b c' '-l two a b c' '-L one a b c' \
        '-A1 -m 2 the b' '-2 two c' '-ne-two -e one c' '-- -two c' 'two c -H' '-if ../patterns a c' \
        '--regexp=one --max-count 1 --color=never c a' '-q the a absent' 'zzzz a b' '-s one absent c' \
        '-10e two c' '-1ne-two c' '-sL one absent a' '-sc one absent c'; do
        read -ra words <<< "$line"
        [[ $(cd packed && st5grep "${words[@]}" && echo found || echo $?) == \
            "$(cd plain && grep "${words[@]}" && echo found || echo $?)" ]] || fails 0 "$line" false
    done
    [[ $(st5grep -H one < packed/c) == '(standard input):one' ]]
    [[ $(st5grep -hf <(echo one) packed/c packed/c | xargs) == 'one one' ]]
    head -c 3M /dev/zero | tr '\0' '\n' | st5z > long
    (trap '' PIPE && silently st5grep -q '' long && silently st5grep -m1 '' long > out)
    overwrite packed/a 300
    fails 2 'damaged' st5grep one packed/a packed/c > out
    fails 2 'directories' st5grep -r one packed
    fails 2 'pattern' st5grep -i
}

test_names_and_patterns_are_only_text() {
    # shellcheck disable=SC2016
    local names=('a b' -v +G $'x\ntouch ran\n' '$(touch ran)' '`touch ran`' "';touch ran;'" \
        '";touch ran;"' 'a|b&c\1' '*' '%s' café) name
    for name in "${names[@]}"; do
        printf '%s\n' "$name" | st5z > "./$name"
        [[ $(st5grep -HFm1 -- "$name" "$name") == "$name:${name%%$'\n'*}" ]]
        [[ $(st5grep -cFm1 -e "$name" -- "$name") == 1 ]]
        [[ $(st5less "$name") == "${name%$'\n'}" ]]
    done
    fails 1 'not found' st5less $'y\ntouch ran\n'
    [[ ! -e ran ]]
}

test_st5less_shows_the_content() {
    st5z -k text
    st5less -S text.st5 text | cmp - <(cat text text)
    st5less < text.st5 | cmp - text
    echo hello | st5z > short.st5
    [[ $(TERM=xterm on_terminal 'st5less -FX short.st5') == *hello* ]]
}
