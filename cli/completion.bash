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
    *)
        [[ $word == -* ]] || return 0
        choices='--compress --decompress --test --list --stdout --multiple --force --keep --rm
            --verify --fast --best --block-size --range --recover --raw --index --device
            --list-devices --gather --shape --threads --memory --quiet --verbose --help --version'
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _st5 st5
