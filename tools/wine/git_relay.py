"""Let Linux's git stand in for Git for Windows, which conda-forge's packages cannot supply to Wine.

On Linux, `python git_relay.py COMMAND...` runs a command, and meanwhile runs git for whoever has the key that it passes
on. Windows Python imports this module as it starts, and its `subprocess.run` then sends git's command lines here.
"""

import os
import sys

VARIABLE = "GIT_RELAY"


def on_linux(word: object) -> str:
    """Wine shows the whole disk as drive Z."""
    before, is_path, path = str(word).replace("Z:/", "Z:\\").partition("Z:\\")
    return before + "/" + path.replace("\\", "/") if is_path else before


def send_git_to_linux() -> None:
    import subprocess

    run, (port, key) = subprocess.run, os.environ[VARIABLE].split()

    def relayed(command, *, check=False, **options):
        if isinstance(command, str) or os.path.basename(command[0]).lower() not in ("git", "git.exe"):
            return run(command, check=check, **options)
        import pickle
        import socket

        env = options.get("env") or os.environ
        options["env"] = {name: on_linux(env[name]) for name in env if name.startswith(("GIT_", "HOME", "LC_"))}
        options["cwd"] = on_linux(os.path.abspath(options.get("cwd") or "."))
        if "--stdin-paths" in command:  # each is quoted as in C
            options["input"] = options["input"].replace(b"\\134", b"/").replace(b"Z:/", b"/")
        with socket.create_connection(("127.0.0.1", int(port))) as connection, connection.makefile("rb") as answer:
            connection.sendall(key.encode() + pickle.dumps((["git", *map(on_linux, command[1:])], options)))
            done = pickle.load(answer)
        if isinstance(done, Exception):
            raise done
        if check:
            done.check_returncode()
        return done

    subprocess.run = relayed


def serve_during(command: list[str]) -> int:
    import hmac
    import pickle
    import socketserver
    import subprocess
    import threading

    key = os.urandom(16).hex()

    class Relay(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            if hmac.compare_digest(self.rfile.read(len(key)), key.encode()):
                git, options = pickle.load(self.rfile)
                options["env"]["PATH"] = os.environ["PATH"]
                try:
                    done = subprocess.run(git, **options)
                except (OSError, subprocess.TimeoutExpired) as error:
                    done = error
                self.wfile.write(pickle.dumps(done))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return subprocess.run(command, env=os.environ | {VARIABLE: f"{server.server_address[1]} {key}"}).returncode


if __name__ == "__main__":
    sys.exit(serve_during(sys.argv[1:]))
elif VARIABLE in os.environ:
    send_git_to_linux()
