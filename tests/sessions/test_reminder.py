import pytest

LOG = "\n".join(f"2031-03-12 09:00:{second:02} WARN never call this from the main thread" for second in range(60))


@pytest.mark.parametrize(
    ("prompt", "is_reminded"),
    [
        ("we dont use lodash in this repo, take it out", True),
        ("Fix the header. Also fyi the staging db is shared with the QA team.", True),
        (f"{LOG}\n\nfix this. and stop adding retries everywhere, we handle that in the gateway", True),
        ("ab jetzt bitte auf Deutsch", True),
        ("why do you keep adding comments?", True),
        ("Who is our contact at the shipyard?", False),
        ("no, put that in the other file instead, it should not be here", False),
        ("Never mind, always returns 3 for now", False),
        ("add a sort button to the table", False),
        ("Always returns null when the list is empty. Fix it.", False),
        (f"why does it print this?\n\n{LOG}", False),
        ("Here is the email from the vendor:\n\nFrom now on we only accept TLS 1.3.\n\nDraft a reply.", False),
        ("<task-notification>From now on we deploy on Fridays.</task-notification>", False),
        ("Always answer briefly.", False),  # it is kept anyway
    ],
)
def test_a_reminder_comes_only_on_a_plain_cue(wiki, prompt, is_reminded):
    for _ in range(2):
        assert ("reminder" in wiki.context(prompt, session="s", event="prompt")["layers"]) == is_reminded
