# shellcheck shell=bash disable=SC2154
# -l.

test_recipes_and_segments_are_listed() {
    st5 -zc --format=2 -b 200 --coder=static --filter=none text > a.st5
    st5 -c text >> a.st5
    local size row
    size=$(stat -c %s text)
    read -ra row < <(st5 -l a.st5 | tail -n 1)
    [[ ${row[1]} == $((2 * size)) && ${row[3]} == mixed && ${row[8]} == *static*,st5 &&
        ${row[9]} == a.st5 ]]
    st5 -lv a.st5 > listed
    [[ $(tail -n +5 listed | wc -l) == "${row[5]}" ]]
    [[ $(tail -n +5 listed | awk '{ sum += $2 } END { print sum }') == $((2 * size)) ]]
    [[ $(tail -n 1 listed) =~ \ $size\ +1\ +1\ +4M\ +st5$ ]]
    st5 -lv --json < <(cat a.st5) | jq -e --argjson size "$size" '.[0] |
        .segments == (.segment_list | length) and .segment_list[-1].content_offset == $size and
        (.recipes | sort) == (.segment_list | map(.recipe) | unique)' > /dev/null
}

test_streams_are_listed() {
    head -c 300000 /dev/urandom | cat text - > mixed
    st5z -k --format=3 mixed
    st5 -lv mixed.st5 | grep -F ' - ' > listed
    [[ $(awk '{ sum += $2 } END { print sum }' listed) == "$(stat -c %s mixed)" ]]
    grep -qE '100.0%  - parts\[[0-9]\]$' listed
    st5 -lv --json < <(cat mixed.st5 mixed.st5) | jq -e --argjson count "$(wc -l < listed)" '
        .[0].segment_list | length == 2 and all(.streams | length == $count) and
        all(([.streams[].archive_size] | add) < .archive_size)' > /dev/null
    overwrite mixed.st5 80
    silently st5 -l mixed.st5 > /dev/null
    fails 1 'side information' st5 -lv mixed.st5
}

test_json_is_valid_for_any_name() {
    echo hello | st5z > small
    local name
    for name in 'café 日本 😀' 'a"b\c' $'new\nline\t\x7f' $'\e[31m' $'\xe2\x80\xae'; do
        cp small "$name"
        st5 -l --json "$name" > out
        [[ $(jq -j '.[0] | .name, .name_hex, "."' out) == "${name}null." ]]
        [[ $(< out) != *[$'\e\t\x7f']* && $(< out) != *$'\xe2\x80\xae'* ]]
    done
    st5 -l --json caf* | grep -qF 'café 日本 😀'
    for name in $'\xff' $'a\xc3' $'\xed\xa0\x80' $'\xf4\x90\x80\x80' $'\xc0\xaf'; do
        cp small "$name"
        st5 -l --json "$name" > out
        LC_ALL=C grep -qvP '[\x80-\xff]' < <(tr -d '\n' < out)
        [[ $(jq -r '.[0].name_hex' out) == "$(printf %s "$name" | od -An -tx1 | tr -d ' ')" ]]
    done
    fails 1 'not st5 data' st5 -l --json small text small > out
    jq -e 'length == 2 and .[1].content_size == 6 and .[1].kind == "compressed"' out > /dev/null
    fails 1 'cannot open' st5 -l --json absent > out
    [[ $(< out) == '[]' ]]
}
