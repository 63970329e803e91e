"""Feeds a reader damaged input, guided by coverage. It needs `pip install atheris`.

    python benchmarks/fuzz.py config_text FOLDER [-max_total_time=600 and other libFuzzer flags]

FOLDER keeps the corpus for the next run, and the first input of each kind of fault as `fault-*`.
Taking over 5 s of CPU is a fault. An input that hangs or takes over 2 GB also ends the run.
"""

from __future__ import annotations

import pathlib
import sys
import time
import traceback

import atheris

_SLOW_CPU_SECONDS = 5
_FLAGS = ["-max_total_time=600", "-rss_limit_mb=2048", "-timeout=120", "-print_final_stats=1"]


def main() -> None:
    program, name, folder_name, *flags = sys.argv
    folder = pathlib.Path(folder_name)
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    with atheris.instrument_imports(include=["object_detection"], enable_loader_override=False):
        import fuzz_targets

        from object_detection.core.errors import InputError

        target = fuzz_targets.TARGETS[name](folder)
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    words = ("".join(f"\\x{byte:02x}" for byte in word) for word in target.words)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in words))

    def try_input(data: bytes) -> None:
        start = time.process_time()
        try:
            target.read(data)
        except InputError:
            pass
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            keep(f"fault-{type(error).__name__}-{last.name}-{last.lineno}", data)
        if time.process_time() - start > _SLOW_CPU_SECONDS:
            keep("fault-slow", data)

    def keep(kind: str, data: bytes) -> None:
        if not (folder / kind).exists():
            (folder / kind).write_bytes(data)
            print(kind, flush=True)

    paths = [f"-dict={folder / 'words'}", f"-artifact_prefix={folder}/", str(corpus)]
    atheris.Setup([program, *_FLAGS, *flags, *paths], try_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
