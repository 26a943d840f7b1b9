#!/bin/sh
# grep for st5 archives, and for plain files among them. No word of the user's is ever run as code.
case $0 in */*) PATH=${0%/*}:$PATH ;; esac

refuse() {
    printf 'st5grep: %s\n' "$1" >&2
    exit 2
}

# A shell has one list. So each word gets a variable, and the list $1 only that variable's name.
count=0 options='' operands=''
append() {
    count=$((count + 1))
    eval "word$count=\$2; $1=\"\$$1 \\\"\\\$word$count\\\"\""
}

# grep runs once for each file, and a pipe can be read only once.
copies=''
trap '[ -z "$copies" ] || rm -rf "$copies"' EXIT
trap 'exit 2' HUP INT TERM
append_patterns() {
    [ -n "$copies" ] || copies=$(mktemp -d) || exit 2
    cat -- "$1" > "$copies/$count" || exit 2
    append options "--file=$copies/$count"
}

has_pattern=false is_quiet=false quietly=-q
while [ $# -gt 0 ]; do
    word=$1
    shift
    # Takes one option off the word. An attached value goes back on the list.
    case $word in
    --*=*) set -- "${word#*=}" "$@" && word=${word%%=*}= ;;
    -[0-9]*[A-Za-z]*) set -- "-${word#"${word%%[A-Za-z]*}"}" "$@" && word=${word%"${1#-}"} ;;
    --* | -[0-9]*) ;;
    -[efmABCDX]?*) set -- "${word#-?}" "$@" && word=${word%"$1"} ;;
    -??*) set -- "-${word#-?}" "$@" && word=${word%"${1#-}"} ;;
    esac
    case $word in
    --) break ;;
    --help)
        echo 'Usage: st5grep [options] PATTERN [FILE...]'
        echo 'Search st5 archives and plain files. The options are those of grep, less -r.'
        exit ;;
    -V | --version) exec st5 -V ;;
    -[rRd] | --rec* | --der* | --di* | --inc* | --exc*)
        refuse 'directories are not searched: find -exec st5grep -H does that' ;;
    -[efmABCDX] | --*= | --reg* | --file | --m* | --a* | --be* | --con* | --la* | --binary-f* | \
        --dev* | --g*)
        [ $# -gt 0 ] || refuse 'the last option needs a value'
        case $word in -[ef] | --reg* | --file | --file=) has_pattern=true ;; esac
        case $word in
        -f | --file | --file=) append_patterns "$1" ;;
        *=) append options "$word$1" ;;
        *) append options "$word" && append options "$1" ;;
        esac
        shift ;;
    -?*)
        case $word in -q | --q* | --si*) is_quiet=true ;; -s | --no-m*) quietly=-qq ;; esac
        append options "$word" ;;
    *) append operands "$word" ;;
    esac
done
eval "set -- $operands \"\$@\""
if ! $has_pattern; then
    [ $# -gt 0 ] || refuse 'a pattern is needed (see st5grep --help)'
    append options "--regexp=$1"
    shift
fi
[ $# -gt 0 ] || set -- -
[ $# = 1 ] || options="-H $options"

has_matched=false has_failed=false
for file; do
    # Else -c and -L would report on it, as if it were empty.
    if [ "$file" != - ] && [ ! -r "$file" ] && ! st5cat "$quietly" -- "$file" > /dev/null; then
        has_failed=true
        continue
    fi
    label=$file
    # shellcheck disable=SC2034 # eval uses it
    [ "$file" != - ] || label='(standard input)'
    # Descriptor 3 carries st5cat's status past grep, and 4 is the real stdout.
    { restored=$({ { st5cat -f "$quietly" -- "$file" 3>&- 4>&-; echo $? >&3; } |
        eval "grep --label=\"\$label\" $options" >&4 3>&- 4>&-; } 3>&1); } 4>&1
    case $? in
    0) has_matched=true && ! $is_quiet || exit 0 ;;
    1) ;;
    2) has_failed=true ;;
    *) exit 2 ;;
    esac
    # 141 is SIGPIPE: grep had seen enough.
    case $restored in 0 | 141) ;; *) has_failed=true ;; esac
done
! $has_failed || exit 2
$has_matched
