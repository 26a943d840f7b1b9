# shellcheck shell=bash disable=SC2154
# st5z, unst5 and st5cat.

test_every_name_is_an_input_and_is_replaced() {
    cp text a
    cp text b
    silently st5z a b
    only text a.st5 b.st5
    cmp a.st5 <(st5 -zc text)
    st5cat a.st5 b.st5 | cmp - <(cat text text)
    silently unst5 a.st5
    silently st5z -d b.st5
    only text a b
    cmp a text
    st5z -k a
    st5z -c b > c.st5
    st5z b -o d.st5
    cmp text <(st5z - < text | unst5)
    only text a a.st5 b c.st5 d.st5
    fails 1 'already exists' st5z a
    fails 2 'one input' st5z a b -o e
    unst5 --rm d.st5 -o d
    unst5 --recover c.st5
    only text a a.st5 b c.st5 c d
}

test_tar_takes_st5z_with_a_level() {
    mkdir to
    silently tar -I 'st5z -3 -T1' -cf all.tar.st5 text
    silently tar -I 'st5z -3 -T1' -xf all.tar.st5 -C to
    cmp text to/text
    silently tar -I 'st5z --no-sparse' -cf all.tar.st5 text
    (($(stat -c %s all.tar.st5) < $(stat -c %s text) / 2))
}

test_the_options_of_xz() {
    local option
    st5z -k text
    for option in -T+1 -Cnone --check=sha256 -M1Gi -M50% --memlimit={0,max,1GiB} -Q --no-warn \
        --memlimit-{compress,decompress,mt-decompress}=80% --no-adjust --ignore-check -Fauto \
        --single-stream --flush-timeout=100 --block-list=1M,2M --lzma{1,2=dict=1M} --delta=dist=4 \
        --arm --armthumb --powerpc --ia64 --sparc --robot; do
        silently st5z -c "$option" text | cmp - text.st5
        silently st5cat "$option" text.st5 | cmp - text
    done
    st5z -0 < text | cmp - <(st5z -1 < text)
    st5z --x86 --lzma2 < text | cmp - <(st5z --filter=x86 < text)
    st5z -9ec --format=1 text | st5z -dc -9e | cmp - text
    cat text text > long
    (($(st5z -1e < long | wc -c) <= $(st5z -1 < long | wc -c)))
    st5z -e --format=2 < long | cmp - <(st5z --coder=adaptive --format=2 < long)
    fails 1 'limit' st5z -c --memlimit-compress=1K text
    fails 1 'limit' st5cat -M1G --memlimit-decompress=1K text.st5
    silently st5z -t --memlimit-compress=1K text.st5
    for option in -Cmd5 -M{0,101}% -Fxz; do fails 2 '' st5z "$option" text; done
    [[ $(st5z --info-memory -M64M) == *' 64 MiB' && $(st5z -H) == Usage* ]]
    [[ $(st5z -qq absent 2>&1 || echo $?) == 1 ]]
}

test_single_stream_stops_after_one_frame() {
    st5z -c text text > a.st5
    echo rubbish >> a.st5
    cp a.st5 b.st5
    st5cat --single-stream < <(cat a.st5 || true) | cmp - text # it may close the pipe early
    silently unst5 --single-stream a.st5 b.st5
    cmp b text
    fails 2 'exclude' st5cat --single-stream --recover a.st5
    fails 2 'exclude' st5cat --single-stream --range=0: a.st5
    fails 2 '--rm' unst5 -f --rm --single-stream a.st5
    only text a a.st5 b b.st5
}

test_flush_timeout_passes_on_a_slow_stream() {
    mkfifo to from
    st5z --flush-timeout=20 < to | st5cat > from &
    exec 3> to 4< from
    local line answer
    for line in first second; do
        echo "$line" >&3
        read -rt 30 answer <&4
        [[ $answer == "$line" ]]
    done
    exec 3>&-
    wait $!
}

test_only_plain_files_are_removed_unasked() {
    echo small > target
    ln -s target soft
    echo linked > hard
    ln hard other
    echo program > setuid
    chmod u+s setuid
    mkfifo fifo
    fails 1 'symbolic link' st5z soft
    fails 1 'hard links' st5z hard
    fails 1 'setuid' st5z setuid
    fails 1 'not a regular file' st5z -f fifo
    fails 1 'is a directory' st5z .
    st5z -k soft hard setuid
    st5z -f soft hard other setuid
    only text target fifo {soft,hard,other,setuid}.st5
}

test_a_link_in_the_way_is_replaced_and_not_followed() {
    echo precious > target
    ln -s target text.st5
    fails 1 'already exists' st5z text
    st5z -f text
    [[ ! -L text.st5 && $(< target) == precious ]]
    ln -s target.st5 link
    ln -s target target.st5
    ln -s target link.st5
    fails 1 'is the input' st5z -f link
}

test_suffixes() {
    st5z -k text
    fails 0 'text.st5: skipped' st5z text.st5
    st5z -c text.st5 | st5cat | cmp - text.st5
    fails 0 'already has the suffix' st5 -zm text.st5
    rm text.st5.st5
    cp text a
    st5z -S _z a
    fails 0 'skipped' st5z -S _z a_z
    fails 1 'does not end in .st5' unst5 a_z
    unst5 -f --suffix=_z a_z text.st5
    cmp a text
    only text a
}

test_plain_files_pass_through_dcf() {
    st5z -k text
    printf '\x89S' > short
    : > empty
    st5cat -f text text.st5 short empty | cmp - <(cat text text short)
    st5 -dcf < <(cat text) | cmp - text
    st5 -dcf < <(cat text.st5 text.st5) | cmp - <(cat text text)
    fails 1 'No space left' st5cat -f < <(cat text.st5) > /dev/full
    fails 1 'not st5 data' st5cat text
    fails 1 '--max-output' st5cat -f --max-output=1K text > out
    overwrite text.st5 20000
    fails 1 'damaged' st5cat -f text.st5 > out
    fails 1 'damaged' st5cat -f < <(cat text.st5) > out
}
