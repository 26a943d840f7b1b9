# Turns the signatures of the kernels into C, so that each is declared once. The input is program.cl,
# preprocessed for the host first, then a line "OPENCL_ONLY", then for the other shapes.
# With -v launchers=yes it prints a typed function for each kernel, and otherwise a list of them.
function declare(name, list,    count, each, i, word, parameters, arguments, unpacked) {
    count = split(list, each, ",")
    for (i = 1; i <= count; i++) {
        match(each[i], /[a-z_0-9]+ *$/)
        word = substr(each[i], RSTART)
        if (each[i] ~ /image1d/) {
            parameters = parameters ", image_view " word
            arguments = arguments "{" word ".buffer.handle, " word ".pixels, IS_IMAGE}, "
        } else if (each[i] ~ /\*/) {
            parameters = parameters ", struct buffer " word
            arguments = arguments "{" word ".handle, 0, IS_BUFFER}, "
        } else if (each[i] ~ /^ *(const )?u32 /) {
            parameters = parameters ", u32 " word
            arguments = arguments "{NULL, " word ", IS_VALUE}, "
        } else {
            print "#error " name " may take only buffers, images and u32"
        }
        unpacked = unpacked ", arguments[" (i - 1) "]." (each[i] ~ /\*/ ? "handle" : "value")
    }
    if (name in seen) {
        if (seen[name] != parameters)
            print "#error " name " has two signatures"
        return
    }
    seen[name] = parameters
    if (launchers)
        printf "INLINE void launch_%s(struct queue *queue_, u32 groups_%s)\n{\n" \
            "    queue_launch(queue_, KERNEL_%s, groups_, (const argument[]){%s}, %d);\n}\n",
            name, parameters, name, arguments, count
    else if (is_opencl_only)
        print "OPENCL_KERNEL(" name ")"
    else
        print "HOST_KERNEL(" name unpacked ")"
}

/^OPENCL_ONLY$/ { is_opencl_only = 1 }

{
    text = text " " $0
    while (match(text, /__kernel [^;{]*\{/)) {
        signature = substr(text, RSTART, RLENGTH)
        text = substr(text, RSTART + RLENGTH)
        sub(/^.*\)\)\) void +/, "", signature)
        sub(/\) *\{$/, "", signature)
        declare(substr(signature, 1, index(signature, "(") - 1),
                substr(signature, index(signature, "(") + 1))
    }
    if (!index(text, "__kernel "))
        text = ""
}
