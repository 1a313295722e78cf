#!/bin/sh
# Takes the manual's pictures of the debugger, VS Code, the report and a sweep. Run it from the
# checkout's root, after `make`. It needs chromium, xterm, xvfb, xdotool, imagemagick and
# fonts-dejavu-core.
set -eu
[ -n "${IN_XVFB:-}" ] || IN_XVFB=1 exec xvfb-run -a -s '-screen 0 1000x1000x24' "$0"

PATH=$PWD/build/bin:$PATH
images=$PWD/docs/images
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

take_debugger() (
    cd tests/golden/debug
    HOME=$scratch xterm -fa 'DejaVu Sans Mono' -fs 10 -b 10 -bg '#1b1f27' -fg '#dfe3ea' \
        -geometry 72x39 -e epu debug vignette.s image=fill:16x16:value=200 &
    window=$(xdotool search --sync --onlyvisible --class xterm)
    xdotool mousemove 50 50
    for command in 'set heat on' continue 'print pixel' 'last-write gain[63]' 'print ring'; do
        sleep 1
        xdotool type "$command"
        xdotool key Return
    done
    sleep 1
    import -window "$window" -strip "$images/debugger.png"
    kill $!
)

take_report() {
    epu-doom render -o "$scratch/frame.png" --report "$scratch/report.html"
    chromium --headless --no-sandbox --hide-scrollbars --user-data-dir="$scratch" \
        --window-size=1100,1200 --screenshot="$scratch/report.png" "$scratch/report.html"
    convert "$scratch/report.png" -strip +dither -colors 255 "$images/report.png"
}

take_editor() {
    make test-editors EDITORS=in_vscode
    convert build/screenshots/debugging.png -strip +dither -colors 255 "$images/vscode.png"
}

take_debugger
take_editor
take_report
epu sweep kernels/grayscale/grayscale.s image=random:480x640x3 --vary dma_port=4,8,16,32,64,128 \
    --vary side=4,8,16,32 -o "$scratch/sweep.csv" --plot "$images/sweep.svg"
