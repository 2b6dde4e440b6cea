"""Start the window, or hand a subcommand to the command line."""

import os
import sys


def _settle_into_bundle() -> None:
    import multiprocessing

    import platformdirs

    multiprocessing.freeze_support()  # a child process starts as this program too, and ends here
    # PyInstaller gives matplotlib a new folder each time, so that it would list every font at every launch.
    os.environ["MPLCONFIGDIR"] = str(platformdirs.user_cache_path("treewright", appauthor=False) / "charts")
    if sys.platform == "linux":  # other programs, such as Graphviz, must load the system's libraries
        os.environ["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH_ORIG", "")
        os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # and a child of our own finds the bundle's afresh


def main() -> int:
    if getattr(sys, "frozen", False):
        _settle_into_bundle()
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
