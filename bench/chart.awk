# Draws size against speed, as SVG, from the benchmark's rows: two panels for each input.
# -v machine=... names it in the title.
function x_of(panel, speed) {
    return 60 + 430 * panel + 370 * (log(speed) / log(10) - slowest) / (fastest - slowest)
}

function top_of(input) {
    return 60 + 240 * (rows[input] - 1)
}

function y_of(input, size) {
    return top_of(input) + 170 * (1 - size / tallest[input])
}

function text(x, y, anchor, words) {
    printf "<text x='%.0f' y='%.0f' text-anchor='%s'>%s</text>\n", x, y, anchor, words
}

function rule(x1, y1, x2, y2) {
    printf "<path d='M%.0f %.0fL%.0f %.0f' stroke='#ddd'/>\n", x1, y1, x2, y2
}

function draw_axes(input, panel,    left, top, power, size) {
    left = 60 + 430 * panel
    top = top_of(input)
    text(left + 185, top - 8, "middle", input ": " (panel ? "restoring" : "compressing") ", GB/s")
    for (power = slowest; power <= fastest; power++) {
        rule(x_of(panel, 10 ^ power), top, x_of(panel, 10 ^ power), top + 170)
        text(x_of(panel, 10 ^ power), top + 188, "middle", 10 ^ power / 1000)
    }
    for (size = 0; size <= tallest[input]; size += tallest[input] / 5) {
        rule(left, y_of(input, size), left + 370, y_of(input, size))
        text(left - 8, y_of(input, size) + 4, "end", size "%")
    }
}

function add_point(panel, speed,    power) {
    count++
    panels[count] = panel
    inputs[count] = $1
    names[count] = $2
    sizes[count] = $3
    speeds[count] = speed
    power = int(log(speed) / log(10) + 10) - 10
    if (power < slowest) slowest = power
    if (power >= fastest) fastest = power + 1
}

BEGIN { FS = "\t"; slowest = 1000 }

$3 ~ /^[0-9.]+$/ && $2 != "cp" && $1 !~ /^mean/ {
    if (!($1 in rows)) order[rows[$1] = ++row_count] = $1
    if ($3 >= tallest[$1]) tallest[$1] = 5 * int($3 / 5 + 1)
    add_point(0, $4)
    add_point(1, $5)
}

END {
    height = 30 + 240 * row_count
    print "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 920 " height "' font-size='12'" \
        " font-family='sans-serif'><rect width='920' height='" height "' fill='white'/>"
    text(460, 22, "middle", "Size against speed on " machine ". Lower and further right is better.")
    for (i = 1; i <= row_count; i++) {
        draw_axes(order[i], 0)
        draw_axes(order[i], 1)
    }
    for (i = 1; i <= count; i++) {
        x = x_of(panels[i], speeds[i])
        y = y_of(inputs[i], sizes[i])
        printf "<circle cx='%.0f' cy='%.0f' r='4' fill='%s'/>\n", x, y, names[i] ~ /^st5/ ? "#c33" : "#357"
        if (names[i] ~ /^st5( -[1-8])?$/ && speeds[i] < 1e5)
            text(x + 7, y + 4, "start", names[i])
        else
            text(x - 7, y + 4, "end", names[i])
    }
    print "</svg>"
}
