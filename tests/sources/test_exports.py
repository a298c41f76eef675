import io
import json
import zipfile

import pytest

from wiki_engine.base import limits
from wiki_engine.base.errors import TooLargeError
from wiki_engine.sources.ingest import exports


def said(*talks):
    (talk,) = exports.in_json(json.dumps(talks))
    return ["".join(message["content"]) for message in talk.messages]


def chatgpt(*nodes, **more):
    mapping = {
        name: {"parent": parent, "message": {"author": {"role": role}, "content": {"parts": [part]}, "create_time": at}}
        for at, (name, parent, role, part) in enumerate(nodes, 1)
    }
    return {"id": "g", "mapping": mapping, **more}


QUESTION = ("u", None, "user", {"content_type": "audio_transcription", "text": "Which glaze?"})


def test_chatgpt_voice_citations_and_branches():
    cited = (
        'Celadon, from \ue200entity\ue202["city","Longquan",0]\ue201. \ue200cite\ue202turn0search1\ue201【4†source】'
    )
    nodes = [QUESTION, ("a", "u", "assistant", cited), ("b", "u", "assistant", "Tenmoku.")]
    assert said(chatgpt(*nodes, current_node="a")) == ["Which glaze?", "Celadon, from Longquan."]
    assert said(chatgpt(*nodes)) == ["Which glaze?", "Tenmoku."]


def test_claude_branches_and_thinking():
    def message(uuid, parent, text):
        blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
        return {"uuid": uuid, "parent_message_uuid": parent, "created_at": uuid, "text": "Hm.", "content": blocks}

    messages = [message("1", "0", "Which glaze?"), message("2", "1", "Discarded."), message("3", "1", "Celadon.")]
    assert said({"chat_messages": messages}) == ["Which glaze?", "Celadon."]


def test_claudes_documents_are_kept():
    def call(**given):
        return {"type": "tool_use", "name": "artifacts", "input": {"id": "recipe", **given}}

    blocks = [call(title="Celadon", content="Feldspar, 40 parts."), call(old_str="40", new_str="45 parts of feldspar")]
    (text,) = said({"chat_messages": [{"sender": "assistant", "content": blocks}]})
    assert "“Celadon”:\n\nFeldspar, 40 parts." in text and "45 parts of feldspar" in text


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_only_the_conversations_count_towards_the_limit(wiki, tmp_path, monkeypatch):
    shards = {f"conversations-00{n}.json": json.dumps([chatgpt(QUESTION, id=f"talk {n}")]) for n in range(2)}
    inner = zipped({**shards, "file-1.png": bytes(50_000), "file-2.zip": "damaged"})
    (file := tmp_path / "export.zip").write_bytes(zipped({"Activity/Conversations.zip": inner}))
    monkeypatch.setattr(limits, "INGEST_BYTES", 10_000)
    reply = wiki.ingest(str(file))
    assert [page["outcome"] for page in reply["pages"]] == ["created"] * 2 and not reply["errors"]
    monkeypatch.setattr(limits, "INGEST_BYTES", 100)
    with pytest.raises(TooLargeError):
        wiki.ingest(str(file))


def test_an_unpacked_export_brings_only_its_conversations(wiki, tmp_path):
    zipfile.ZipFile(io.BytesIO(zipped({
        "conversations.json": json.dumps([chatgpt(QUESTION)]), "chat.html": "<p>All again.</p>", "user.json": "{}",
    }))).extractall(tmp_path / "export")  # fmt: skip
    reply = wiki.ingest(str(tmp_path / "export"))
    assert [page["path"][:9] for page in reply["pages"]] == ["sessions/"] and not reply["errors"]
