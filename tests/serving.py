import subprocess
from contextlib import contextmanager

from .helpers import COMMAND


@contextmanager
def serving(root, *flags):
    """The address of a real server on a free loopback port."""
    command = [COMMAND, "--root", str(root), "serve", "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[1]
        finally:
            server.terminate()
