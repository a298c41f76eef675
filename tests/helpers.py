import os
import subprocess
import sys
import threading
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("nexus-wiki"))
REPOSITORY = Path(__file__).parents[1]


def run(root, *arguments, stdin="", **options):
    command = [COMMAND, "--root", str(root), *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=120, **options)


def run_example(language, code, folder):
    """Run an example from the manual as its reader would. It must succeed."""
    program = [sys.executable, "-c"] if language == "python" else ["sh", "-ec"]
    env = os.environ | {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([*program, code], cwd=folder, env=env, input="", capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def paths(reply, key="hits"):
    return [item["path"] for item in reply[key]]


def configure(root, line):
    with (root / ".nexus" / "config.toml").open("a") as config:
        config.write(line + "\n")


def tree(folder):
    """Every visible file's bytes."""
    files = (file for file in folder.rglob("*") if file.is_file())
    found = {file.relative_to(folder).as_posix(): file for file in files}
    return {path: file.read_bytes() for path, file in found.items() if "/." not in f"/{path}"}


def is_free(wiki):
    """Whether another writer gets through while this thread waits."""
    writer = threading.Thread(target=wiki.log, args=["Meanwhile."], daemon=True)
    writer.start()
    writer.join(timeout=60)
    return not writer.is_alive()
