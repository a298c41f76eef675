import random

import pytest

from tools.bench.masking import SHAPES, made_up, masked_share
from wiki_engine.privacy.mask import mask_personal, mask_secrets, screen

COMMIT = "3f2a9c1d8e" * 4
BEGIN = "-----BEGIN RSA PRIVATE" + " KEY-----"


def test_made_up_secrets_of_every_shape_are_masked():
    shares = masked_share(seed=3, each=10)
    assert sum(shares.values()) / len(shares) >= 0.98
    assert not [name for name, share in shares.items() if share < 0.7]


def test_masking_keeps_the_lines_around_and_is_done_in_one_pass():
    chance = random.Random(4)
    for name in SHAPES:
        masked, _ = mask_secrets(f"Before.\n{made_up(name, chance)[0]}\nAfterwards comes internationalization.\n")
        assert masked.startswith("Before.\n") and masked.endswith("\nAfterwards comes internationalization.\n")
        assert mask_secrets(masked) == (masked, [])


@pytest.mark.parametrize(
    "text",
    [
        "token = base64.b64encode(raw)",
        "The token is base64-encoded",
        "private_key: ~/.ssh/id_ed25519",
        f"It starts with {BEGIN}\nand internationalization follows.\n\nIt ends with -----END RSA PRIVATE KEY-----",
        "See [[sk-hynix-earnings-2026-q3]].",
        f"The token fix is {COMMIT}, and the tests pass after {COMMIT}.",
        f'cache_key = "{COMMIT}"',
        "password = self.newPassword2; pwd: /home/ana/app2; password = getPassword2",
        "The password is in 1Password. Password: Argon2id",
        "token: 2026-03-01T10:00:00.000Z",
        "postgres://postgres:postgres@localhost/db or postgres://app:${DB_PASS}@db",
        "def load(private_key: ed25519.Ed25519PrivateKey):",
        "| `--password` | E2E-Verschlüsselung |",
        "OPENAI_API_KEY=sk-your-key-goes-here-0123456789",
    ],
)
def test_code_and_talk_of_secrets_are_left_alone(text):
    assert screen(text) == (text, [], [])


@pytest.mark.parametrize(
    "text",
    ["password: {}", "export JWT_SECRET={}", "The wifi password is {}.", '{{"db_pass": "{}"}}', "我的密码是{}。"],
)
def test_a_password_that_a_person_made_up(text):
    assert mask_secrets(text.format("Autumn" + "1987"))[0] == text.format("(masked secret)")


@pytest.mark.parametrize("text", ['password = "swordfish"', f"key: {COMMIT}", "acme_" + "aB3x" * 9])
def test_what_is_doubtful_is_found_but_not_masked(text):
    assert screen(text).doubts and mask_secrets(text) == (text, [])


def test_what_is_already_held_is_spared_whatever_its_line_ends():
    chance = random.Random(5)
    (old, _), (new, _) = made_up("PEM", chance), made_up("DB_PASS", chance)
    assert screen(f"{old}\n{new}", held=old.replace("\n", "\r\n"))[0] == f"{old}\nDB_PASS=(masked secret)"


def test_personal_details_spare_links_and_what_is_held():
    masked, kinds = mask_personal("Sarah met Tom; see [[people/Sarah Quill]].", (), held="Tom")
    assert (masked, kinds) == ("(masked name) met Tom; see [[people/Sarah Quill]].", ["name"])


def test_an_edit_never_masks_what_the_page_held(wiki, put):
    chance = random.Random(6)
    (old, _), (new, _) = made_up("prose", chance), made_up("DB_PASS", chance)
    file = put("a.md", text := f"Teh notes: {old}. <private>Mine.</private>\n")
    reply = wiki.write("a", f"{text.replace('Teh', 'The')}{new}<private>Theirs.</private>\n", mode="replace")
    assert file.read_text() == f"{text.replace('Teh', 'The')}DB_PASS=(masked secret)\n" and len(reply["notices"]) == 2


def test_a_path_is_never_masked(wiki, put):
    for name in ("sk-hynix-earnings-2026-q3", f"key-{COMMIT}"):
        file = put(f"{name}.md", "Up.\n")
        wiki.write(name, "Again.", mode="append")
        assert file.read_text() == "Up.\nAgain.\n"


def test_a_doubt_is_kept_and_told(wiki):
    reply = wiki.write("a", 'password = "swordfish"')
    assert "swordfish" in wiki.read("a")["content"] and "may be a secret" in reply["notices"][0]
