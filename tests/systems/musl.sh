# shellcheck shell=bash disable=SC2154

test_the_command_needs_no_other_file() {
    file "$SYSTEM_FOLDER/st5/st5" | grep -q 'static'
    strace -f -e trace=%file -o opened st5z -k text
    sed '1,/execve.*\/st5\/st5z"/d' opened | grep -qE '"/(usr|lib|etc)' && false
    fails 1 'a static program' st5z -f --device=all text
}
