# shellcheck shell=bash
_st5() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} choices
    # Bash splits --device=gpu into three words.
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word == = ]] && word=
    case $option in
    --device) choices='auto gpu cpu host all' ;;
    --gather) choices='auto buffer image carry' ;;
    --shape) choices='auto nvidia portable cpu' ;;
    --order) choices='auto 1 2 3 4 5 6 7 8 full' ;;
    --filter) choices='auto none x86 arm64 planes tokens ranks columns numbers columns+numbers no-columns no-numbers planes:2 planes:4 planes:8' ;;
    --coder) choices='auto static adaptive order0' ;;
    --format) choices='auto 1 2 3' ;;
    *)
        [[ $word == -* ]] || return 0
        choices='--compress --decompress --test --list --json --bench --stdout --output --multiple
            --recursive --files --files0 --suffix --force --keep --rm --verify --no-sparse --fast
            --best --block-size --segment-size --order --filter --coder --format --raw --index
            --range --recover --max-zeros --max-output --device --list-devices --gather --shape
            --threads --memory --info-memory --extreme --single-stream --flush-timeout --quiet
            --verbose --help --version'
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _st5 st5 st5z unst5 st5cat
