import pytest

from wiki_engine.compare import hints
from wiki_engine.compare.hints import gives_another_value, gives_up, have_other_subjects
from wiki_engine.compare.proof import proof
from wiki_engine.facts.infer import infer_enrichment, infer_importance, infer_type


def compare(old, new):
    return proof(old, new) or ("conflicts" if gives_another_value(old, new) else None)


def rows(table):
    return [tuple(cell.strip() for cell in line.split(" | ")) for line in table.strip().split("\n")]


SAME = """
    The cache is enabled in production | the cache is enabled in production.
    The cache is enabled in production | In production, the cache is enabled
    The cache is disabled | The cache is not enabled
    Ana likes tea | Ana really loves tea
    We don't use Redis | We do not use Redis
    Billing runs on [[concepts/postgresql|PostgreSQL]] | Billing runs on PostgreSQL
    我们周五迁移数据库 | 我们周五迁移数据库。
    🚀 | 🚀
    The timeout of the proxy is 30 seconds | The proxy timeout is 30 seconds
"""
UPDATES = """
    The cache is enabled in production | The cache is not enabled in production
    The cache is enabled in production | The cache is disabled in production
    We use Redis | We no longer use Redis
    We use Redis | We stopped using Redis
    Ana likes tea | Ana doesn't like tea
    Ana prefers tabs over spaces | Ana prefers spaces over tabs
    Use tabs, not spaces | Use spaces, not tabs
    Always deploy on Fridays | Never deploy on Fridays
    Ana hates tea | Ana does not hate tea
    Deploy when the tests pass | Do not deploy when the tests pass
    The tests passed | The tests did not pass
    Tests run in CI and block merges | Tests do not run in CI and do not block merges
    Dark mode is on | Dark mode is off
    Der Cache ist aktiv | Der Cache ist nicht aktiv
    我喜欢茶 | 我不喜欢茶
"""
CONFLICTS = """
    Staging runs on birch | Staging runs on cedar
    Staging runs on birch | Staging moved to cedar
    The timeout is 30 seconds | The timeout is 60 seconds
    We use Python 3.1 | We use Python 3.10
    The capital of Ruritania is Strelsau | The capital of Ruritania is Zenda
"""
# Neither repeats nor replaces the other.
BOTH_STAY = """
    Ana likes tea | Ana likes coffee
    Ana likes Ben | Ben likes Ana
    The offset is 5 | The offset is -5
    The limit is 1.5 GB | The limit is 15 GB
    The limit is 5 MB | The limit is 5 Mb
    The rate is .5 | The rate is 5
    The price is $5 | The price is €5
    Retry when count > 3 | Retry when count < 3
    Retry when count != 3 | Retry when count = 3
    The mask is 2*3 | The mask is 2 3
    The core is written in C | The core is written in C++
    The core is written in C# | The core is written in C++
    Pin requests==2.1 | Pin requests>=2.1
    Run ls -a | Run ls
    Run `git branch -d` | Run `git branch -D`
    Settings are in .env | Settings are in env
    The variable is API_KEY | The variable is API_KEYS
    The table is named `user` | The table is named `users`
    We follow plan A | We follow plan B
    The owner is Ana | The owner was Ana
    Ana works at Acme | Ana worked at Acme
    Ana works at Acme | Ana will work at Acme
    We use Redis | We used Redis
    We use Redis | We did not use Redis
    We used Redis | We do not use Redis
    We use Redis | Do we use Redis?
    Ana can deploy | Ana must deploy
    Some tests are flaky | Some tests are not flaky
    Some tests are flaky | The tests are flaky
    The build is green | The build is not always green
    The cache is on and the log is off | The cache is off and the log is on
    Ana likes tea but not coffee | Ana likes coffee
    Ana drinks tea and does not smoke | Ana does not drink tea and does not smoke, says Ben
    If the cache is enabled, restart the worker | If the cache is disabled, restart the worker
    Deploy when the tests are not failing | Do not deploy when the tests are failing
    Users with a licence can export | Users without a licence can export
    Public buckets are logged | Private buckets are logged
    Public buckets are encrypted | Private buckets are not encrypted
    The app supports online payments | The app supports offline payments
    The API scales up at night | The API scales down at night
    Ana does not like tea | Ana does not hate tea
    Ana likes tea | Ana does not dislike tea
    Ana flies from Oslo to Rome | Ana flies from Rome to Oslo
    Ana learns from Ben | Ben learns from Ana
    See [[red/setup]] | See [[blue/setup]]
    Ana mag Tee | Ana mag Kaffee
    Users who are admins can export | Users who are not admins can export
    Ana está en Madrid | Ana estaba en Madrid
    Анна любит чай | Анна любит кофе
    我喜欢茶 | 我喜欢咖啡
    🚀 | 🔥
    Ana leads product | Ana leads production
    Ana leads product | Ana does not lead production
    William owns billing | Williams owns billing
    The reviewer is William | The reviewer is not Williams
    Ana handles billing | Ana handles bills
    Ana manages the market | Ana manages the marketing
    The fee is general | The fee is generous
"""
TYPES = """
    profile | I live in Bergen
    profile | My name is Maren
    preference | Maren prefers small pull requests
    preference | I don't like long answers
    decision | We decided to use PostgreSQL
    decision | We went with Caddy for TLS
    rule | Never deploy on Fridays
    rule | Migrations must be reversible
    goal | We plan to launch in May
    project | The ferry project sells tickets
    pattern | Ana usually reviews in the morning
    setup | Staging runs on birch
    setup | The API listens on port 8080
    entity | Tomas Wrenfield is our accountant
    event | Version 2 shipped yesterday
    issue | The export crashes on empty files
    learning | It turns out that the driver caches DNS
    request | Please send the report to Tomas
    fact | Water boils at 100 degrees
    fact | The wait must have been short, as nobody noticed
    fact | The mustard is in the fridge
    fact | It looks like rain
    fact | The debugger is slow
    fact | We have not decided on a database
    fact | Always-on displays drain the battery
    fact | Der Server steht in Oslo
"""


@pytest.mark.parametrize(("table", "relation"), [(SAME, "same"), (UPDATES, "updates"), (CONFLICTS, "conflicts")],
                         ids=["same", "updates", "conflicts"])  # fmt: skip
def test_clear_cases(table, relation):
    assert [(*pair, compare(*pair)) for pair in rows(table) if compare(*pair) != relation] == []


def test_what_could_both_be_true_is_never_merged_or_replaced():
    pairs = [pair for one, other in rows(BOTH_STAY) for pair in ((one, other), (other, one))]
    assert [(*pair, compare(*pair)) for pair in pairs if compare(*pair) in ("same", "updates")] == []


def test_other_subjects_do_not_conflict():
    assert compare("Staging runs on birch", "Production runs on alder") is None
    assert compare("Staging runs on birch", "Ana likes tea") is None
    assert have_other_subjects("The port of Oslo is closed in winter", "The port of Riga is closed in winter")
    assert not have_other_subjects("Staging runs on birch", "Since May, staging runs on cedar")


def test_what_is_given_up_must_be_in_the_older_statement():
    assert gives_up("Always use black", "Use ruff instead of black")
    assert gives_up("Always use black", "Run ruff instead of using black")
    assert not gives_up("Writes go to a temp file", "Replace the file instead of writing in place")
    assert not gives_up("Always use black", "Use tabs instead of spaces")
    assert not gives_up("Use blue instead of black", "Use ruff instead of black")


@pytest.mark.parametrize(
    ("text", "is_news"),
    [
        ("We moved the wiki to the attic server", True),
        ("Ingrid has left. Write to Tomas.", True),
        ("The lease ran out; the boat has been sold", True),
        ("Reviews are now on Mondays", True),
        ("The wiki is hosted on the attic server", False),
        ("Never edit an issued invoice", False),
        ("Wait until the last boat has docked", False),
    ],
)
def test_news_is_told_from_a_standing_fact(text, is_news):
    assert hints.tells_of_a_change(text) == is_news


def test_a_shared_name_a_shared_label_and_an_addition():
    assert hints.share_only_a_name("The mayor of Oslo is Ana Berg", "Ana Berg sails a wooden boat")
    assert not hints.share_only_a_name("Ana Berg sails a steel boat", "Ana Berg sails a wooden boat")
    assert hints.have_one_label("**Release flow**: tag it", "Release flow - run the script")
    assert not hints.have_one_label("Release flow: tag it", "Review flow: tag it")
    assert hints.adds_to("Ben has a key too.") and not hints.adds_to("The key is too long")


def test_types_are_inferred():
    assert [(text, infer_type(text)) for kind, text in rows(TYPES) if infer_type(text) != kind] == []


def test_weighty_words_raise_importance_and_enrichment():
    weighty = infer_importance("Backups are critical", "fact")
    assert weighty > infer_importance("Backups are small", "fact")
    assert infer_enrichment("Backups are critical", "fact", weighty) == "links"
    assert infer_enrichment("Backups are small", "fact", 0.5) == "store"


@pytest.mark.parametrize("other", ["numbered without gaps", "numbered"])
def test_two_things_that_are_said_of_one_subject_are_no_conflict(wiki, other):
    wiki.remember("Invoices are retried nightly")
    assert not wiki.remember(f"Invoices are {other}")["conflicts"]
    assert "<later" not in wiki.context("When are invoices retried?")["context_xml"]
