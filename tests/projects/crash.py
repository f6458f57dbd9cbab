"""Run a command, and kill its process just before its Nth rename into a folder of some name.

python -m tests.projects.crash FOLDER N COMMAND...
"""

import itertools
import os
import signal
import sys

from churnlab.cli.main import main


def crash_before_rename(folder, number):
    renames = itertools.count(1)
    replace = os.replace

    def replace_or_die(source, target):
        is_counted = str(target).startswith(folder) and "scratch" not in str(target)[len(folder) :]
        if is_counted and next(renames) == number:
            os.kill(os.getpid(), signal.SIGKILL)
        replace(source, target)

    os.replace = replace_or_die


if __name__ == "__main__":
    crash_before_rename(sys.argv[1], int(sys.argv[2]))
    main(sys.argv[3:])
