#!/bin/sh
# less for st5 archives, and for plain files among them.
case $0 in */*) PATH=${0%/*}:$PATH ;; esac
case ${1-} in
--help)
    echo 'Usage: st5less [options] [FILE...]'
    echo 'View st5 archives and plain files. The options are those of less.'
    exit ;;
--version) exec st5 -V ;;
esac

# less hands each name to a shell, and some releases quote it wrongly. So it gets only plain names:
# any other file is reached through a link.
links='' count=0
trap '[ -z "$links" ] || rm -rf "$links"' EXIT
trap 'exit 1' HUP TERM
trap : INT
for word; do
    shift
    plain=$(printf %s "$word" | LC_ALL=C tr '\001-*;-?[-^`{-\177' '[_*]')
    if [ -e "$word" ] && { [ "$plain" != "$word" ] || [ "${word#[-+]}" != "$word" ]; }; then
        [ -n "$links" ] || links=$(mktemp -d) || exit
        case $word in /*) ;; *) word=$PWD/$word ;; esac
        count=$((count + 1))
        mkdir "$links/$count" && ln -s "$word" "$links/$count/${plain##*/}" || exit
        word=$links/$count/${plain##*/}
    fi
    case $word in *[[:cntrl:]]*)
        echo 'st5less: a name with a control character in it was not found' >&2
        exit 1 ;;
    esac
    set -- "$@" "$word"
done
LESSOPEN='||-st5cat -f -- %s' less "$@"
