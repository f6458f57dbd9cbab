"""The entry point of the `churnlab` command and of `python -m churnlab`."""

from churnlab.cli.main import run as main

if __name__ == "__main__":
    main()
