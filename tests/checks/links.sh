#!/bin/sh
# Checks that each link in the manual leads to a file, and to a heading if it names one.
set -eu

anchors() {
    sed -n 's/^##* //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

broken=$(for page in README.md docs/*.md data/README.md; do
    grep -o '](\([^):]*\))' "$page" | sed 's/^](//; s/)$//' | while IFS='#' read -r file heading; do
        target=$(dirname "$page")/${file:-$(basename "$page")}
        [ -e "$target" ] && { [ -z "$heading" ] || anchors "$target" | grep -qx -- "$heading"; } ||
            echo "$page: broken link to $file#$heading"
    done
done)
[ -z "$broken" ] || { echo "$broken"; exit 1; }
