"""The program's entry point."""

import gc


def main() -> None:
    # The libraries make millions of lasting objects. Sparing the collector those saves a second of every command.
    gc.disable()
    from churnlab.cli.main import run

    gc.freeze()
    gc.enable()
    run()


if __name__ == "__main__":
    main()
