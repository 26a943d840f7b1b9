# shellcheck shell=bash disable=SC2154
# st5 is that of another system, and $NATIVE is this machine's.

# Text, a table, machine code and whatever the sample archives hold.
make_inputs() {
    awk 'BEGIN { for (i = 0; i < 6000; i++) printf "%d,2001-02-%02d,%.2f\n", i, i / 300 + 1, i * i % 977 / 7 }' > table
    for archive in "$top"/data/archives*/good-*; do "$NATIVE" -dc "$archive"; done > samples
    cat text table <(head -c 200000 "$NATIVE") > mixture
}

writes_the_same() {
    "$NATIVE" -qc --device=host "$@" > expected
    st5 -qc "$@" | cmp - expected
    st5 -dc expected | cmp - "${!#}"
}

test_each_level_writes_the_same_bytes() {
    make_inputs
    for level in 1 2 3 4 5 6 7 8 9; do writes_the_same -z "-$level" mixture; done
    for input in table samples; do
        writes_the_same -z "$input"
        writes_the_same -z9 "$input"
    done
    writes_the_same text
    writes_the_same -z -T3 --format=2 --order=full -b 20K mixture
    writes_the_same -z --format=1 mixture
}

test_arrays_take_the_same_bytes() {
    for archive in "$top"/data/archives-3/good-{array-*,four-tables.st5}; do
        "$NATIVE" -dc "$archive" > array
        for filter in none planes tokens ranks; do
            writes_the_same -z "--filter=$filter" --coder=order0 array
        done
    done
}

test_every_sample_archive_reads_the_same() {
    cp -r "$top/data" data
    for archive in data/*/*.st5; do
        local expected=0 found=0
        "$NATIVE" -dc --device=host "$archive" > expected 2> /dev/null || expected=$?
        st5 -dc "$archive" > found 2> /dev/null || found=$?
        [[ $found == "$expected" ]] || { echo "$archive gave $found, not $expected" >&2; false; }
        cmp found expected
    done
}

test_a_file_goes_there_and_back() {
    cp -p text original
    st5z text
    only original text.st5
    unst5 text.st5
    cmp text original
    [[ $(stat -c %Y text) == "$(stat -c %Y original)" ]]
}
