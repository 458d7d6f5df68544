"""Messages and progress, on stderr."""

import re
import sys

_CLEAR_LINE = "\r\x1b[K"


def say(sentence: str) -> None:
    show_progress("")
    # A name from the list must neither break the line nor steer the terminal.
    print("cudafilters:", re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", sentence), file=sys.stderr)


def show_progress(line: str) -> None:
    if sys.stderr.isatty():
        print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
