# shellcheck shell=bash disable=SC2154
# Machines that lack something, and work that must stay bounded.

test_everything_works_without_a_driver() {
    mkdir none
    export OCL_ICD_VENDORS=$PWD/none
    unset OCL_ICD_FILENAMES
    st5 -z text
    st5 -dc text.st5 | cmp - text
    head -c 100M /dev/zero | st5 -z -T1 | st5 -d | cmp - <(head -c 100M /dev/zero)
    fails 1 'install' st5 --device=gpu text out
    fails 1 'install' st5 --list-devices
    only none text text.st5
}
