# shellcheck shell=bash disable=SC2154
# The options that choose a segment's stages.

# Converts the file $1 with the other words, checks the round trip, and prints the recipes.
recipes_of() {
    st5 -c "${@:2}" "$1" > archive && st5cat archive | cmp -s - "$1" &&
        st5 -l --json archive | jq -r '.[0].recipes | join(" ")'
}

test_order_and_coder_follow_the_level_or_their_options() {
    [[ $(recipes_of text) == st5 ]]
    [[ $(recipes_of text --order=full) == bwt ]]
    cat text text > long
    [[ $(recipes_of text --order=3) == st ]]
    [[ $(recipes_of long -z3) == *st+* ]]
    [[ $(recipes_of long -z) == *bwt+* ]]
    [[ $(recipes_of long -z --format=2) == *st5+* ]]
    st5z --order=7 < long | st5 -lv | grep st7 > /dev/null
    [[ $(recipes_of long -z9) == *bwt+adaptive ]]
    [[ $(recipes_of long -z9 --order=5 --coder=static) == *st+static ]]
    [[ $(recipes_of long -z1 --order=full --coder=adaptive) == *bwt+adaptive ]]
    st5z -cv -9 text 2>&1 > archive | grep 'recipe .*bwt+adaptive' > /dev/null
}

test_a_filter_can_be_chosen() {
    local filter
    for filter in x86 arm64 planes:2 planes:32; do
        [[ $(recipes_of text -z --filter="$filter") == filters+* ]]
        cksum < archive
    done > sums
    [[ $(sort -u sums | wc -l) == 4 && $(recipes_of text -z --filter=none) != *filters* ]]
    local number
    for ((number = 0; number < 20000; number++)); do
        printf '\\x%02x\\x%02x\\x00\\x00' $((number % 256)) $((number / 256))
    done > escaped
    printf '%b' "$(< escaped)" > counter
    (($(st5z < counter | wc -c) * 2 < $(st5z --filter=none < counter | wc -c)))
}

test_format_and_segment_size_can_be_chosen() {
    [[ $(st5z -9 --format=1 < text | st5 -lv --json | jq '.[0].segment_list[0].format') == 1 ]]
    [[ $(st5 --format=2 < text | st5 -lv --json | jq '.[0].segment_list[0].format') == 2 ]]
    [[ $(st5z --segment-size=100K < text | st5 -l --json | jq '.[0].segments') == 3 ]]
    local option
    for option in --order=full --order=4 --coder=adaptive --filter=x86; do
        fails 2 'format 1' st5z --format=1 "$option" text text
    done
    fails 2 'segment' st5z -b 1 --segment-size=1K text
    only text
}

test_raw_takes_every_order() {
    [[ $(printf mississippi | st5 --raw --order=1 2>&1) == 'msspiipisisprimary index: 4' ]]
    local order
    for order in {1..8}; do
        st5 -f --raw --order="$order" text out 2> log
        st5 --order="$order" -d --raw --index="$(cut -d' ' -f3 log)" out | cmp - text
    done
}

test_raw_gives_the_column_and_index_of_divbwt() {
    [[ $(printf banana | st5 --raw --order=full 2>&1) == 'annbaaprimary index: 4' ]]
    st5 --raw --order=full --verify text out 2> log
    st5 --order=full -d --raw --index="$(cut -d' ' -f3 log)" out | cmp - text
}
