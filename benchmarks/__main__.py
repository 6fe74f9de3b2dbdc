"""python -m benchmarks [NAME...]: prints a Markdown table of the figures, each beside its baseline."""

import argparse
import functools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import batching, models, release, runs
from benchmarks.figure import Figure

DEFAULT = ("release", "batching", "values", "workers", "chain", "large")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"{', '.join(DEFAULT)} (the default), memory, nightly, depth or model")
    parser.add_argument("--model", type=Path, help="the .tflite file for the benchmark `model`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmarks: dict[str, Callable[[], Iterator[Figure]]] = {
            "batching": batching.batching,
            "chain": models.chain,
            "model": functools.partial(models.model, options.model),
            **{
                each.__name__: functools.partial(each, Path(folder))
                for each in (release.release, runs.values, runs.workers, runs.nightly, models.depth)
            },
            "large": runs.large,
            "memory": runs.memory,
        }
        names = options.names or [*DEFAULT, *["model"] * bool(options.model)]
        if not set(names) <= benchmarks.keys() or ("model" in names and not options.model):
            parser.error(f"choose among {', '.join(benchmarks)}; `model` needs --model")
        print("| What | Measured | Baseline | Ratio |\n|---|---|---|---|")
        for name in names:
            for figure in benchmarks[name]():
                print(figure, flush=True)


if __name__ == "__main__":
    main()
