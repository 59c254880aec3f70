"""The `tailrace` command: hands the process over to the native program beside the extension."""

import os
import signal
import sys

from tailrace import _core


def main() -> None:
    program = os.path.join(os.path.dirname(_core.__file__), "tailrace")
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, ["tailrace", *sys.argv[1:]])


if __name__ == "__main__":
    main()
