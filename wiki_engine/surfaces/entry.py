"""Where the nexus-wiki command starts. A hook runs on every prompt, so it goes round click and the engine's imports."""

import gc
import os
import sys

OBJECTS_BETWEEN_COLLECTIONS = 200_000  # imports and indexing make many objects, and few cycles


def main() -> None:
    # The matrices here are small: starting and waking BLAS's threads costs more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    root = None
    arguments = sys.argv[1:]
    if len(arguments) > 2 and arguments[0] == "--root":
        root, arguments = arguments[1], arguments[2:]
    match arguments:
        case ["hook"] | ["hook", "--host", _] | ["hook", "--host", _, "--detach"]:
            from .hook import run_hook

            run_hook(root, arguments[2] if arguments[1:] else None, "--detach" in arguments)
            os._exit(0)  # its output is flushed, and the user is waiting
        case _:
            from .cli import commands as cli

            cli.main()
