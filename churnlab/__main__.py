"""The entry point of the `churnlab` command and of `python -m churnlab`."""

import gc


def main() -> None:
    """Import the command line and run it."""
    # Importing the libraries makes millions of lasting objects. Keeping the garbage collector away
    # from them saves a second of every command.
    gc.disable()
    from churnlab.cli.main import run

    gc.freeze()
    gc.enable()
    run()


if __name__ == "__main__":
    main()
