"""Nobody waits long, or without a word, for a process that holds a lock."""

import os
import signal
import subprocess
import sys

import pytest

from wiki_engine import WikiError
from wiki_engine.base import locks
from wiki_engine.base.caller import Caller, acting_as

HOLD = """
import pathlib, sys
from wiki_engine.base.locks import ProcessLock
with ProcessLock(pathlib.Path(sys.argv[1])).held():
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def holder(wiki, root, monkeypatch):
    wiki.log("Begun.")
    monkeypatch.setattr(locks, "QUIET_SECONDS", 0.05)
    command = [sys.executable, "-c", HOLD, root / ".nexus/lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.kill()


def test_a_working_holder_is_named_and_waited_for(wiki, holder):
    told = []
    with acting_as(Caller(progress=lambda task, *_: (told.append(task), holder.stdin.close()))):
        wiki.log("Afterwards.")
    assert f"process {holder.pid}," in told[0]


@pytest.mark.skipif(os.name != "posix", reason="nothing stops a process there")
def test_a_stopped_holder_is_named_and_not_waited_for(wiki, holder):
    holder.send_signal(signal.SIGSTOP)
    with pytest.raises(WikiError, match=f"kill -CONT {holder.pid}"):
        wiki.log("Never.")
