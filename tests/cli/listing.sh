# shellcheck shell=bash disable=SC2154
# -l.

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
