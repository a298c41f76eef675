"""The table of operations. `make reference` writes their signatures into operations.pyi, for editors and mypy."""

from .registry import Fields, Operation


def _creates_a_page(fields: Fields) -> bool:
    return fields.get("mode", "create") == "create" and fields.get("content") is not None


class Operations:
    recall = Operation("recall.finding:recall", "read", "small")
    search = Operation("recall.searching:search", "read", "default")
    similar = Operation("recall.finding:similar", "read", "default")
    list = Operation("recall.listing:list_pages", "read", "default")
    read = Operation("editing.reading:read", "read", "small")
    write = Operation("editing.text:write", "destructive", "small", is_new=_creates_a_page)
    log = Operation("editing.text:log", "write", "default")
    delete = Operation("editing.text:delete", "destructive")
    move = Operation("editing.moving:move", "write")

    remember = Operation("beliefs.facts:remember", "write", "small")
    observe = Operation("beliefs.facts:observe", "write", "default")
    forget = Operation("beliefs.lifecycle:forget", "destructive", "small", catches_up=True)
    update = Operation("beliefs.facts:update", "write")
    confirm = Operation("beliefs.lifecycle:confirm", "write")
    pin = Operation("beliefs.lifecycle:pin", "write")
    feedback = Operation("beliefs.lifecycle:feedback", "write", catches_up=True)
    promote = Operation("beliefs.lifecycle:promote", "write")
    reject = Operation("beliefs.lifecycle:reject", "destructive")
    settle = Operation("beliefs.settling:settle", "destructive", "default", routes_itself=True)
    purge = Operation("editing.purge:purge", "destructive", "people")
    lineage = Operation("beliefs.provenance:lineage", "read")
    provenance = Operation("beliefs.provenance:provenance", "read")
    ground = Operation("recall.grounding:ground", "read")

    links = Operation("graph.edges:links", "read")
    route = Operation("graph.edges:route", "read")
    graph = Operation("graph.report:graph_report", "read")
    discover = Operation("graph.discovery:discover", "read")
    relate = Operation("beliefs.relating:relate", "write")

    lint = Operation("upkeep.health:lint", "write", "default", catches_up=True, changes_if="fix")
    review = Operation("upkeep.review:review", "read")
    drift = Operation("upkeep.health:drift", "read")
    maintain = Operation("upkeep.maintenance:maintain", "write")

    ingest = Operation("sources.ingest:ingest", "write", "default", masks_itself="source")
    import_memory = Operation("sources.memories:import_memory", "write", masks_itself="source")
    export_skill = Operation("sources.skills:export_skill", "write", catches_up=True)

    rules = Operation("sessions.context:rules", "read")
    context = Operation("sessions.context:context", "read")
    record_turn = Operation("sessions.recording:record_turn", "write", masks_itself="user assistant")
    save_session = Operation(
        "sessions.recording:save_session", "write", "default", masks_itself="messages summary transcript"
    )
    day = Operation("sessions.day:day", "read")
    answer_job = Operation("upkeep.jobs:answer_job", "write")
    run_jobs = Operation("upkeep.jobs:run_jobs", "write")
    research = Operation("upkeep.jobs:research", "write")
    jobs = Operation("upkeep.jobs:jobs", "read")

    sync = Operation("editing.sync:sync", "write")
    history = Operation("editing.history:history", "read")
    rollback = Operation("editing.versions:rollback", "destructive")
    undo = Operation("editing.versions:undo", "destructive")
    index = Operation("upkeep.indexing:index", "read", catches_up=False, changes_if="rebuild")
    status = Operation("upkeep.status:status", "read", catches_up=False)


OPERATIONS = {name: member for name, member in vars(Operations).items() if isinstance(member, Operation)}
