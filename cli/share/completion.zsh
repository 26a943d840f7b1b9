#compdef st5 st5z unst5 st5cat

_arguments -s -S \
    {-z,--compress}'[compress]' \
    {-d,--decompress}'[restore]' \
    {-t,--test}'[decode and check, but write nothing]' \
    {-l,--list}'[show sizes, ratio and recipes]' \
    '--json[with -l, print JSON]' \
    '--bench[measure each level and device on a file]' \
    {-c,--stdout}'[write to stdout]' \
    {-o+,--output=}'[write the one input to this file]:file:_files' \
    {-m,--multiple}'[every name is an input]' \
    {-r,--recursive}'[take the files in directories]' \
    '--files=-[take names from a list, one a line]::list:_files' \
    '--files0=-[take names from a list with null bytes]::list:_files' \
    {-S+,--suffix=}'[use this in place of .st5]:suffix: ' \
    {-f,--force}'[replace an output, or use a terminal]' \
    {-k,--keep}'[keep the input]' \
    '--rm[remove the input once the output is on disk]' \
    '--verify[decode what is written, and compare]' \
    '--no-sparse[leave no holes in restored files]' \
    {-1,--fast}'[level 1]' \
    {-9,--best}'[level 9]' \
    {-e,--extreme}'[smaller and slower]' \
    {-b+,--block-size=}'[block size, up to 512M]:size: ' \
    '--segment-size=[the unit of ranges and recovery]:size: ' \
    '--order=[the bytes of context to sort on]:order:(auto 1 2 3 4 5 6 7 8 full)' \
    '--filter=[what is done before the sort]:filter:(auto none x86 arm64 planes tokens ranks columns numbers columns+numbers no-columns no-numbers planes:2 planes:4 planes:8)' \
    '--coder=[the entropy coder]:coder:(auto static adaptive order0)' \
    '--format=[the file format]:format:(auto 1 2 3)' \
    '--raw[the bare transform, with no container]' \
    '--index=[the primary index, for -d --raw]:index: ' \
    '--range=[restore only these bytes]:offset and length: ' \
    '--recover[restore what is intact]' \
    '--max-zeros=[the most that recovery fills in]:size: ' \
    '--max-output=[the most to restore from one file]:size: ' \
    '--device=[where the work runs]:device:(auto gpu cpu host all)' \
    '--list-devices[show the OpenCL devices]' \
    '--gather=[how the sort gets its output]:gather:(auto buffer image carry)' \
    '--shape=[which kernels run]:shape:(auto nvidia portable cpu)' \
    {-T+,--threads=}'[number of threads]:count: ' \
    {-M+,--memory=}'[limit memory]:size: ' \
    '--info-memory[show how much memory st5 plans with]' \
    '--single-stream[stop after the first frame]' \
    '--flush-timeout=[write what a pipe gave, after this long]:milliseconds: ' \
    {-q,--quiet}'[no progress line and no warnings]' \
    {-v,--verbose}'[say what ran, and how fast]' \
    {-h,--help}'[show help]' \
    {-V,--version}'[show the version]' \
    -{2..8}'[the level]' \
    '*:file:_files'
