# Draws size against speed, as SVG, from the rows of the benchmark's commands group, on one file.
# -v machine=... names it in the title.
function x_of(panel, speed) {
    return 60 + 430 * panel + 370 * (log(speed) / log(10) - slowest) / (fastest - slowest)
}

function y_of(size) {
    return 50 + 280 * (largest - size) / (largest - smallest)
}

function text(x, y, anchor, words) {
    printf "<text x='%.0f' y='%.0f' text-anchor='%s'>%s</text>\n", x, y, anchor, words
}

function rule(x1, y1, x2, y2, colour) {
    printf "<path d='M%.0f %.0fL%.0f %.0f' stroke='%s'/>\n", x1, y1, x2, y2, colour
}

function draw_axes(panel,    left, power, size) {
    left = 60 + 430 * panel
    text(left + 185, 375, "middle", panel ? "decoding, MB/s" : "compressing, MB/s")
    for (power = slowest; power <= fastest; power++) {
        rule(x_of(panel, 10 ^ power), 50, x_of(panel, 10 ^ power), 330, "#ddd")
        text(x_of(panel, 10 ^ power), 350, "middle", 10 ^ power)
    }
    for (size = smallest; size <= largest; size += int((largest - smallest) / 10) + 1) {
        rule(left, y_of(size), left + 370, y_of(size), "#ddd")
        text(left - 8, y_of(size) + 4, "end", size "%")
    }
}

BEGIN { FS = "\t"; slowest = smallest = 1000 }

function add_point(panel, speed,    power) {
    count++
    panels[count] = panel
    names[count] = $2
    speeds[count] = speed
    sizes[count] = $3
    power = int(log(speeds[count]) / log(10) + 10) - 10
    if (power < slowest) slowest = power
    if (power >= fastest) fastest = power + 1
    if ($3 < smallest) smallest = int($3)
    if ($3 >= largest) largest = int($3) + 1
}

$3 ~ /^[0-9.]+$/ && $2 != "cp" {
    add_point(0, $4)
    add_point(1, $5)
}

END {
    print "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 920 390' font-family='sans-serif'" \
        " font-size='12'><rect width='920' height='390' fill='white'/>"
    text(460, 25, "middle", "Size against speed on " machine ". Lower and further right is better.")
    draw_axes(0)
    draw_axes(1)
    for (i = 1; i <= count; i++) {
        is_ours = names[i] ~ /^st5/
        x = x_of(panels[i], speeds[i])
        y = y_of(sizes[i])
        printf "<circle cx='%.0f' cy='%.0f' r='4' fill='%s'/>\n", x, y, is_ours ? "#c33" : "#357"
        if (!is_ours)
            text(x, y + 17, "middle", names[i])
        else if (names[i] ~ /[1469]$/)
            text(x + 7, y + 4, "start", names[i])
    }
    print "</svg>"
}
