# shellcheck shell=bash disable=SC2154
# Options, and what is said about them.

test_terminals() {
    [[ $(on_terminal 'st5 -zc text; echo status $?') == *'is a terminal'*'status 1'* ]]
    [[ $(on_terminal 'st5 -d; echo status $?') == *'is a terminal'*'status 1'* ]]
    on_terminal 'st5 -zcf text' > /dev/null
    [[ $(on_terminal 'st5 -z text out') == *MB/s*ratio*left* ]]
    [[ -z $(on_terminal 'st5 -zfq text out') ]]
}

test_odd_names_work_and_print_safely() {
    for name in 'a b' 'café 日本' '-z' $'new\nline' $'\e[31m' $'\xff' "$(printf '%0250d' 0)"; do
        cp -- text "$name"
        st5 -z --rm -- "$name"
        st5 -d --rm -- "$name.st5"
        cmp -- text "$name"
    done
    LC_ALL=C fails 1 'café 日本: not st5 data' st5 -t 'café 日本'
    fails 1 'new\x0aline' st5 -t $'new\nline'
    fails 1 '\x1b[31m' st5 -t $'\e[31m'
    fails 2 '--\x1b' st5 $'--\e'
    st5 -z $'\xff'
    st5 -l $'\xff.st5' | grep -qF '\xff.st5'
}

test_other_formats_are_named() {
    printf '\x1f\x8b\x08' > a.gz
    fails 1 'gzip' st5 -d a.gz
    printf '\xfd7zXZ\0' > a
    fails 1 ' xz ' st5 -dc a
    printf 'BZh9' > a
    fails 1 'bzip2' st5 -t a
    printf '\x28\xb5\x2f\xfd' > a
    fails 1 'zstd' st5 -d a out
}

test_bad_usage_and_limits() {
    for option in -b0 -b513M -b1X -b99999999999999999999 -T-1 --memory=x --device=tpu \
        --gather=x --shape=x --range=1 --recover --bogus -Y --order=9 --format=9 --coder=x \
        --filter=planes:{1,33,W,} --segment-size=513M --max-output=x -S/ -ox; do
        fails 2 '' st5 "$option" text out
    done
    fails 2 'needs a value' st5 -b
    fails 1 'MiB of memory, and the limit is 1 MiB' st5 -z --memory=1M text out
    only text
    st5 -z -b 512M --memory=16M text
    st5 --help | grep -q Usage
    st5 -V | grep -q '^st5 '
}

test_every_option_is_documented() {
    for option in $(st5 --help | grep -oE -- '--[a-z][a-z-]+' | sort -u); do
        grep -qF -- "$option" "$top/docs/cli.md"
        grep -qF -- "$option" "$top/cli/share/completion.bash"
        grep -qF -- "$option" "$top/cli/share/completion.zsh"
        grep -qF -- "-l ${option#--} " "$top/cli/share/completion.fish"
        grep -qF -- "${option//-/\\-}" "$top/docs/st5.1"
    done
}

test_st5_says_when_it_does_not_compress() {
    fails 0 ' st5z ' st5 text
    fails 0 ' st5z ' st5 < text > out
    fails 0 ' st5z ' tar -I st5 -cf all.tar.st5 text
    silently tar -I st5 -tf all.tar.st5 > out
    fails 0 ' st5z ' st5 -9 text a
    fails 0 ' st5z ' st5 --rm a b
    silently st5 -q9 text c
    silently st5 -b 1K text d
    ST5_LEVEL=1 silently st5 text e
}

test_a_level_has_one_digit() {
    fails 0 'only its last digit' st5 -z text a -12
    silently st5 -z -1 -2 text b
    cmp a b
    fails 0 '-k22c: levels' st5z text -k22c | cmp - a
    silently st5z -1 -2k -3T12 text
    only text text.st5 a b
}

test_an_option_that_does_not_apply_passes() {
    st5 -z text
    local option
    for option in -b1K --format=1 --segment-size=1M --filter=x86 --coder=static --order=5 -9 \
        --gather=carry --verify --max-zeros=1 --json -S.x; do
        silently st5 -dc "$option" text.st5 | cmp - text
        silently st5cat "$option" text.st5 | cmp - text
    done
    for option in --no-sparse --max-output=1 --filter=x86 --coder=adaptive; do
        silently st5 "$option" text - | cmp - <(st5 text -)
    done
    silently st5 -t --rm text.st5
    st5z -b 1K -9 < text | cmp - <(st5z -9 -b 1K < text)
    only text text.st5
}

test_the_environment_gives_defaults() {
    ST5_LEVEL=1 st5z < text | cmp - <(st5z -1 < text)
    ST5_LEVEL=1 st5z -2 < text | cmp - <(st5z -2 < text)
    ST5_LEVEL=1 st5z -b 1M < text | cmp - <(st5z -1 -b 1M < text)
    ST5_LEVEL=1 ST5_THREADS=1 ST5_DEVICE='' silently st5z -k text
    ST5_LEVEL=9 silently st5z -t text.st5
    ST5_DEVICE=63 fails 1 '63' st5z -c text
    ST5_DEVICE=tpu ST5_LEVEL=12 ST5_THREADS=x silently st5z -c -1 -T1 --device=host text > out
    local variable
    for variable in ST5_LEVEL=12 ST5_THREADS=x ST5_DEVICE=tpu; do
        fails 2 "${variable%=*}: " env "$variable" st5z text
    done
}
