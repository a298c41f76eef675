"""Where the nexus-wiki command starts. A hook runs on every prompt, so it goes round click and the engine's imports."""

import os
import sys


def main() -> None:
    # The matrices here are small: starting and waking BLAS's threads costs more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    root = None
    arguments = sys.argv[1:]
    if len(arguments) > 2 and arguments[0] == "--root":
        root, arguments = arguments[1], arguments[2:]
    match arguments:
        case ["hook"]:
            _hook(root, None)
        case ["hook", "--host", host, *more] if more in ([], ["--detach"]):
            _hook(root, host, bool(more))
        case _:
            from .cli import commands as cli

            cli.main()


def _hook(root: str | None, host: str | None, detach: bool = False) -> None:
    from .hook import run_hook

    run_hook(root, host, detach)
    os._exit(0)  # its output is flushed, and the user is waiting
