import json
import subprocess
from itertools import count
from xml.etree import ElementTree

import pytest

from wiki_engine.hosts.table import read_event
from wiki_engine.surfaces.hook_events import handle

ids = count()


class Claude:
    """One session of Claude Code: its hooks' events, and the log that it writes."""

    def __init__(self, wiki, clock, log, folder, env):
        self.wiki, self.clock, self.log, self.folder, self.env = wiki, clock, log, folder, env
        self.id = log.stem

    def send(self, name, **fields):
        """The items that the model is given, apart from our own notes."""
        self.clock.advance(seconds=5)
        event = {"hook_event_name": name, "session_id": self.id, "cwd": str(self.folder)}
        event |= {"transcript_path": str(self.log), **fields}
        self.output = handle(self.wiki, *read_event("claude-code", event, self.env))["output"]
        self.told = self.output.get("hookSpecificOutput", {}).get("additionalContext", "")
        items = ElementTree.fromstring(self.told[self.told.index("<") :]).findall("*/*") if self.told else []
        return [item for item in items if item.tag != "note"]

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text):
        items = self.send("UserPromptSubmit", prompt=text)
        self.write("user", text)
        return items

    def write(self, role, content, **more):
        self.clock.advance(seconds=5)
        record = {"type": role, "uuid": f"u{next(ids)}", "sessionId": self.id, "timestamp": self.clock().isoformat()}
        with self.log.open("a") as log:
            log.write(json.dumps(record | {"message": {"content": content}, **more}) + "\n")

    def use(self, tool, output="", has_failed=False, details=None, **arguments):
        call = f"c{next(ids)}"
        self.write("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": has_failed}
        self.write("user", [result], toolUseResult=details)

    def answer(self, text, event="Stop"):
        self.write("assistant", text)
        self.send(event)

    def talk(self, prompt, answer="Done."):
        self.prompt(prompt)
        self.answer(answer, "SessionEnd")
        return self

    @property
    def page(self):
        pages = (self.wiki.read(page["path"]) for page in self.wiki.list(type="session")["pages"])
        return next(page for page in pages if page["frontmatter"]["session"] == self.id)


@pytest.fixture
def claude(wiki, root, clock, tmp_path):
    def session(branch=None, **env):
        """With a branch, it works in a checkout of its own."""
        folder = tmp_path / branch if branch else root
        if not folder.exists():
            subprocess.run(["git", "init", "-q", "-b", branch, folder], check=True)
        return Claude(wiki, clock, tmp_path / f"session-{next(ids)}.jsonl", folder, env)

    return session
