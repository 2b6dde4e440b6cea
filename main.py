"""Start the window, or hand a subcommand to the command line."""

import sys


def main() -> int:
    if getattr(sys, "frozen", False):  # in the bundle, a child process starts as this program too
        import multiprocessing

        multiprocessing.freeze_support()
    arguments = sys.argv[1:]
    if arguments:
        import cli

        if arguments[0] in cli.SUBCOMMANDS or arguments[0].startswith("-") or len(arguments) > 1:
            return cli.main(arguments)

    from gui import qt_libraries

    try:
        from gui.app import run
    except ImportError:
        qt_libraries.stop_if_missing(qt_libraries.FOR_QT)
        raise
    return run(arguments[0] if arguments else None)


if __name__ == "__main__":
    sys.exit(main())
