"""Run the benchmarks, each topic in a process of its own, and print Markdown tables."""

import argparse
import importlib
import subprocess
import sys
from pathlib import Path

TOPICS = sorted(path.stem.removeprefix("time_") for path in Path(__file__).parent.glob("time_*.py"))


def report(topic: str, tables: Path | None) -> None:
    """A topic yields its figures, after any Markdown tables of its own."""
    print(f"\n### {topic}\n")
    header = "| What | Treewright | Peer | Ratio | Goal |\n|---|---|---|---|---|\n"
    for figure in importlib.import_module(f"benchmarks.time_{topic}").run(tables):
        if isinstance(figure, str):
            print(figure, end="\n\n")
            continue
        goal = figure.goal + " **missed**" * (figure.met is False)
        print(
            f"{header}| {figure.what} | {figure.ours} | {figure.peer} | {figure.ratio} | {goal} |", flush=True
        )
        header = ""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; all by default")
    parser.add_argument("--tables", type=Path, help="a folder of the public tables in docs/performance.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"no such topic: {', '.join(sorted(unknown))}")
    if len(arguments.topics) == 1:
        report(arguments.topics[0], arguments.tables)
        return 0
    tables = ["--tables", str(arguments.tables)] if arguments.tables else []
    commands = [[sys.executable, "-m", "benchmarks", topic, *tables] for topic in arguments.topics or TOPICS]
    return max(abs(subprocess.run(command).returncode) for command in commands)


if __name__ == "__main__":
    sys.exit(main())
