"""Runs the real program in a pseudo-terminal, and draws its screen. It needs pyte, pillow and DejaVu Sans Mono.

Usage: python assets/screenshot.py OUT.png COLUMNSxROWS KEYS COMMAND...
The README's: python assets/screenshot.py assets/explorer.png 110x29 '' target/release/mcp-assay demo
"""

import os
import pty
import select
import subprocess
import sys
import termios

import pyte
from PIL import Image, ImageColor, ImageDraw, ImageFont

WIDTH, HEIGHT, MARGIN = 12, 23, 14
BACKGROUND = "#14171c"
COLOURS = {"red": "#ff7b72", "green": "#56d364", "brown": "#e3b341", "cyan": "#56d4dd", "magenta": "#d2a8ff"}
# pyte names a colour that is given by its index with its hex value.
COLOURS |= dict(zip(["cd0000", "00cd00", "cdcd00", "00cdcd", "cd00cd"], COLOURS.values(), strict=True))


def capture(command: list[str], columns: int, rows: int, keys: str) -> pyte.Screen:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (rows, columns))
    environment = os.environ | {"TERM": "xterm-256color", "NO_COLOR": ""}
    output = b""
    with subprocess.Popen(command, env=environment, stdin=theirs, stdout=theirs, start_new_session=True) as child:
        for key in ["", *keys]:
            os.write(ours, key.encode())
            while select.select([ours], [], [], 0.25 if key else 2)[0]:
                output += os.read(ours, 1 << 16)
        child.terminate()
    screen = pyte.Screen(columns, rows)
    # pyte has no dim text, so italics stand in for it.
    pyte.ByteStream(screen).feed(output.replace(b"\x1b[2m", b"\x1b[3m").replace(b"\x1b[22m", b"\x1b[22;23m"))
    return screen


def picture(screen: pyte.Screen) -> Image.Image:
    fonts = [ImageFont.truetype(name, 20) for name in ("DejaVuSansMono.ttf", "DejaVuSansMono-Bold.ttf")]
    image = Image.new("RGB", (screen.columns * WIDTH + 2 * MARGIN, screen.lines * HEIGHT + 2 * MARGIN), BACKGROUND)
    draw = ImageDraw.Draw(image)
    for row in range(screen.lines):
        for column in range(screen.columns):
            cell, x, y = screen.buffer[row][column], MARGIN + column * WIDTH, MARGIN + row * HEIGHT
            ink = ImageColor.getrgb(COLOURS.get(cell.fg, "#dfe5ec"))
            ink = tuple(part * 3 // 5 for part in ink) if cell.italics else ink
            if cell.reverse:
                draw.rectangle((x, y, x + WIDTH, y + HEIGHT), ink)
            if cell.underscore:
                draw.line((x, y + HEIGHT - 2, x + WIDTH, y + HEIGHT - 2), ink)
            draw.text((x, y), cell.data, BACKGROUND if cell.reverse else ink, fonts[cell.bold])
    return image


if __name__ == "__main__":
    out, size, pressed, *words = sys.argv[1:]
    picture(capture(words, *map(int, size.split("x")), pressed)).save(out, optimize=True)
