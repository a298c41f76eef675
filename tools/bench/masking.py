"""Both errors of masking: made-up secrets that it misses, and real text that it takes for a secret.

The secrets are drawn from a seed, so the repository holds nothing that looks like a key. The real text is split in
two by the hash of each page's or package's name. The rules were fitted on one half, and the other is reported.
"""

import hashlib
import random
import re
import string
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path

from wiki_engine.privacy.mask import mask_secrets, screen

from .scratch import unpack_vault

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "h": "0123456789abcdef",
    "u": string.ascii_letters + string.digits + "-_",
    "b": string.ascii_letters + string.digits + "+/",
    "C": string.ascii_uppercase + "234567",
    "l": string.ascii_lowercase + string.digits,
    "d": string.digits,
    "p": string.ascii_letters + string.digits + "!#$%&*+-=?@^_",
}
# In a shape, <a24> is 24 characters drawn from the alphabet `a`. Its longest draw is the secret.
TOKENS = {
    "AWS key id": "AKIA<C16>",
    "Google API key": "AIza<u35>",
    "Google OAuth secret": "GOCSPX-<u28>",
    "Google access token": "ya29.<u120>",
    "OpenAI": "sk-<a48>",
    "OpenAI project": "sk-proj-<u156>",
    "Anthropic": "sk-ant-api03-<u93>AA",
    "OpenRouter": "sk-or-v1-<h64>",
    "Groq": "gsk_<a52>",
    "xAI": "xai-<a80>",
    "Replicate": "r8_<a37>",
    "Hugging Face": "hf_<a34>",
    "Stripe": "sk_live_<a24>",
    "Stripe webhook": "whsec_<a32>",
    "GitHub": "ghp_<a36>",
    "GitHub fine-grained": "github_pat_<a22>_<a59>",
    "GitLab": "glpat-<u20>",
    "Slack bot": "xoxb-<d12>-<d13>-<a24>",
    "Slack webhook": "https://hooks.slack.com/services/T<C8>/B<C10>/<a24>",
    "Discord webhook": "https://discord.com/api/webhooks/<d18>/<u68>",
    "Discord bot": "MT<a22>.<u6>.<u38>",
    "Telegram bot": "<d10>:AA<u33>",
    "npm": "npm_<a36>",
    "PyPI": "pypi-AgEI<u150>",
    "Docker Hub": "dckr_pat_<u27>",
    "SendGrid": "SG.<u22>.<u43>",
    "Mailgun": "key-<h32>",
    "Mailchimp": "<h32>-us14",
    "Twilio": "SK<h32>",
    "Shopify": "shpat_<h32>",
    "DigitalOcean": "dop_v1_<h64>",
    "Databricks": "dapi<h32>",
    "Linear": "lin_api_<a40>",
    "Notion": "ntn_<a46>",
    "Airtable": "pat<a14>.<h64>",
    "Vault": "hvs.<u90>",
    "Entra client secret": "<a3>8Q~<u34>",
    "age": "AGE-SECRET-KEY-1<C58>",
    "JSON Web Token": "eyJ<u33>.eyJ<u80>.<u43>",
}
IN_CONTEXT = {
    "DB_PASS": "DB_PASS=<a16>",
    "STRIPE_KEY": "export STRIPE_KEY=<a32>",
    "SECRET_KEY_BASE": "SECRET_KEY_BASE=<h128>",
    "PGPASSWORD": "PGPASSWORD=<p14> psql -h db",
    "AWS secret": "aws_secret_access_key = <b40>",
    "AWS command": "aws configure set aws_secret_access_key <b40>",
    "Azure storage": "AccountName=media;AccountKey=<b86>==;EndpointSuffix=core.windows.net",
    "Azure SAS": "https://media.blob.core.windows.net/a?sv=2024-05-04&sig=<a43>%3D",
    "connection string": "Server=db;User Id=sa;Password=<a12>;Encrypt=true",
    "markdown": "- **Password:** <p16>",
    "table": "| API key | `<h32>` |",
    "--password": "mongosh --username admin --password <a14>",
    "--token": "deploy --token=<u40> --prod",
    "mysql -p": "mysql -u root -p<a12> shop",
    "docker login": "docker login -u ci -p <a20> registry.local",
    "curl -u": "curl -u admin:<a14> https://ci.local/api",
    "Basic": "Authorization: Basic <b27>=",
    "Bearer": "-H 'Authorization: Bearer <u40>'",
    "header": "X-Api-Key: <h8>-<h4>-<h4>-<h4>-<h12>",
    "cookie": "Cookie: sessionid=<l32>",
    "prose": "the password for the staging db is <a14>",
    "prose, changed": "I changed the admin password to <p12> today.",
    "prose, key": "Our API key for production is <a32>.",
    "database URL": "postgres://app:<a18>@db.internal:5432/app",
    "Redis URL": "redis://:<h24>@cache:6379/0",
    "Sentry DSN": "https://<h32>@o1.ingest.sentry.io/42",
    "query": "https://api.local/v1/items?page=2&access_token=<l40>&sort=name",
    "JSON": '{"client_id": "web", "client_secret": "<u32>"}',
    "YAML": "smtp:\n  user: mailer\n  password: <a12>",
    "Kubernetes": "- name: DB_PASSWORD\n  value: <a20>",
    "Python": 'api_key: str = "<h32>"',
    "Django": "SECRET_KEY = '<p50>'",
    "JavaScript": "const authToken = '<a28>';",
    "XML": "<password><a16></password>",
    "SQL": "ALTER USER app WITH PASSWORD '<p16>';",
    "netrc": "machine api.local login ci password <a24>",
    "npmrc": "//registry.local/:_authToken=<a36>",
    "WireGuard": "PrivateKey = <b43>=",
    "PEM": "-----BEGIN EC PRIVATE" + " KEY-----\n<b64>\n<b64>\n<b36>\n-----END EC PRIVATE KEY-----",
    "PEM in JSON": '"private_key": "-----BEGIN PRIVATE' + ' KEY-----\\n<b64>\\n<b64>\\n-----END PRIVATE KEY-----\\n"',
}
SHAPES = TOKENS | IN_CONTEXT
# A token is tried with nothing beside it that gives it away.
_SURROUNDINGS = ("{}", "Use {} for now.", "Try `{}`", 'client = Client("{}")')
_DRAW = re.compile(r"<(\w)(\d+)>")
_LONGEST_LEAK = 8  # a secret counts as masked if no piece of this length is left


def made_up(name: str, chance: random.Random) -> tuple[str, str]:
    """A text that holds a secret of the named shape, and the secret."""
    draws = []

    def draw(wanted: re.Match[str]) -> str:
        draws.append("".join(chance.choices(ALPHABETS[wanted[1]], k=int(wanted[2]))))
        return draws[-1]

    text = _DRAW.sub(draw, SHAPES[name])
    return chance.choice(_SURROUNDINGS).format(text) if name in TOKENS else text, max(draws, key=len)


def is_masked(text: str, secret: str) -> bool:
    left = mask_secrets(text)[0]
    return not any(secret[at : at + _LONGEST_LEAK] in left for at in range(len(secret) - _LONGEST_LEAK + 1))


def masked_share(seed: int, each: int) -> dict[str, float]:
    chance = random.Random(seed)
    return {name: sum(is_masked(*made_up(name, chance)) for _ in range(each)) / each for name in SHAPES}


def is_held_out(name: str) -> bool:
    return hashlib.sha1(name.encode()).digest()[0] % 2 == 1


def vault_texts(vault: Path, held_out: bool) -> Iterator[str]:
    for file in sorted(vault.rglob("*.md")):
        if is_held_out(file.name) == held_out:
            yield file.read_text("utf-8", errors="replace")


def package_texts(held_out: bool) -> Iterator[str]:
    packages = Path(sysconfig.get_path("purelib"))
    for file in sorted(packages.rglob("*.py")):
        if is_held_out(file.relative_to(packages).parts[0]) == held_out:
            yield file.read_text("utf-8", errors="replace")


def _false_alarms(texts: Iterator[str]) -> dict[str, float]:
    lines = alarms = warnings = 0
    for text in texts:
        lines += text.count("\n")
        screened = screen(text)
        alarms += len(screened.kinds)
        warnings += len(screened.doubts)
    return {"lines": lines, "masked": alarms, "masked in 20,000 lines": alarms * 20_000 / lines, "warned": warnings}


def measure(data: Path) -> dict[str, dict[str, float]]:
    shares = masked_share(seed=2, each=100)  # the rules were fitted with seed 1
    with tempfile.TemporaryDirectory() as folder:
        vault = _false_alarms(vault_texts(unpack_vault(data, Path(folder)), held_out=True))
    return {
        "Made-up secrets": {"shapes": len(shares), "share masked": sum(shares.values()) / len(shares)},
        "The vault": vault,
        "Installed packages": _false_alarms(package_texts(held_out=True)),
    }
