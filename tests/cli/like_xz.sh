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
    (($(stat -c %s all.tar.st5) < $(stat -c %s text) / 2))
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
    fails 1 'not st5 data' st5cat text
    fails 1 '--max-output' st5cat -f --max-output=1K text > out
    overwrite text.st5 20000
    fails 1 'damaged' st5cat -f text.st5 > out
    fails 1 'damaged' st5cat -f < <(cat text.st5) > out
}
