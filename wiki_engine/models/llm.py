"""Ask the optional language model for a JSON object, at an endpoint or through the user's own agent CLI."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..base.errors import InvalidError, WikiError
from ..base.settings import Settings
from ..hosts.table import confinement
from .endpoint import InputError, post

ANSWER_CHARS = 100_000
ANSWER_TOKENS = 6000
NO_HOOKS = "NEXUS_WIKI_NO_HOOKS"  # set in a command's environment, so that its session is not recorded in turn


def is_configured(settings: Settings) -> bool:
    return bool(settings.llm_command or settings.llm_url)


def model_name(settings: Settings) -> str:
    """What answers the jobs. It changes whenever another model would."""
    return settings.llm_command or f"{settings.llm_model} at {settings.llm_url}"


def ask(settings: Settings, prompt: str, seconds: float) -> dict[str, Any]:
    """The model's answer. The whole exchange is bounded, even with a server that answers a byte at a time."""
    try:
        if settings.llm_command:
            return json_object(_run(settings.llm_command, prompt, seconds))
        return json_object(_start_request(settings, prompt, seconds).result(seconds))
    except (TimeoutError, subprocess.TimeoutExpired):
        raise WikiError(f"The language model gave no answer in {seconds:g} seconds.") from None


def json_object(answer: Any) -> dict[str, Any]:
    """The first object in an answer. Models wrap it in prose, fences or their thoughts."""
    if isinstance(answer, dict):
        return answer
    text = str(answer).rpartition("</think>")[2][:ANSWER_CHARS]
    if opening := re.search(r'\{\s*["}]', text):
        with suppress(ValueError, RecursionError):
            return dict(json.JSONDecoder().raw_decode(text, opening.start())[0])
    raise InvalidError("The answer holds no JSON object. Reply in the form that the prompt shows.")


def _start_request(settings: Settings, prompt: str, seconds: float) -> Future[str]:
    answer: Future[str] = Future()

    def exchange() -> None:
        try:
            answer.set_result(_complete(settings, prompt, seconds))
        except WikiError as error:
            answer.set_exception(error)

    threading.Thread(target=exchange, daemon=True).start()
    return answer


def _complete(settings: Settings, prompt: str, seconds: float) -> str:
    """Reasoning models refuse a temperature and a cap on tokens, or spend the cap thinking. They are asked without."""

    def request(**options: int) -> tuple[str, bool]:
        body = {"model": settings.llm_model, "messages": [{"role": "user", "content": prompt}], **options}
        return _first_choice(post(settings.llm_url, "chat/completions", settings.llm_key, body, seconds, tries=1))

    with suppress(InputError):
        text, is_cut = request(temperature=0, max_tokens=ANSWER_TOKENS)
        if not is_cut:
            return text
    return request()[0]


def _first_choice(reply: Any) -> tuple[str, bool]:
    """The text of a chat completion, and whether it ran out of tokens."""
    try:
        choice = reply["choices"][0]
        content = choice["message"].get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        return str(content), choice.get("finish_reason") == "length"
    except (LookupError, TypeError, AttributeError):
        raise WikiError("The language model's reply is not a chat completion. Check llm_url.") from None


def _command_line(command: str) -> list[str]:
    try:
        program, *arguments = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise WikiError(f"llm_command is not a command line: {error}. Mend the setting.") from None
    if not (found := shutil.which(os.path.expanduser(program))):
        raise WikiError(f"llm_command names {program}, which was not found. Give its full path.")
    return [os.path.abspath(found), *arguments, *confinement(Path(program).stem.lower(), arguments)]


def _run(command: str, prompt: str, seconds: float) -> str:
    """What the command prints. It runs in an empty folder, where it finds no project's settings or instructions."""
    with (
        tempfile.TemporaryDirectory(prefix="nexus-wiki-job-") as folder,
        subprocess.Popen(
            _command_line(command),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            env=os.environ | {NO_HOOKS: "1"},
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process,
    ):
        try:
            output, complaint = process.communicate(prompt, seconds)
        except BaseException:
            _stop(process)
            raise
    if process.returncode:
        detail = " ".join((complaint or output).split())[-200:]
        raise WikiError(f"llm_command ended with code {process.returncode}: {detail}")
    return output


def _stop(process: subprocess.Popen[str]) -> None:
    """Agent CLIs are launchers, so their children are stopped too."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    else:
        subprocess.run(["taskkill", "/f", "/t", "/pid", str(process.pid)], capture_output=True)
        process.kill()
