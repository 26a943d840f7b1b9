# Prints a kernel source as a list of C strings, expanding each quoted #include once.
function emit(text) {
    gsub(/[\\"]/, "\\\\&", text)
    print "\"" text "\\n\","
}

function expand(name,    line, number, parts) {
    seen[name] = 1
    emit("#line 1 \"" name "\"")
    while ((getline line < ("cl/" name)) > 0) {
        number++
        if (line !~ /^#include "/) {
            emit(line)
            continue
        }
        split(line, parts, "\"")
        if (!(parts[2] in seen))
            expand(parts[2])
        emit("#line " (number + 1) " \"" name "\"")
    }
}

BEGIN { expand("program.cl") }
