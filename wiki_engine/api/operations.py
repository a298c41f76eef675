"""The table of operations. `make reference` writes their signatures into operations.pyi, for editors and mypy."""

from .registry import Fields, Operation


def _creates_a_page(fields: Fields) -> bool:
    return fields.get("mode", "create") == "create" and fields.get("content") is not None


class Operations:
    recall = Operation("recall.recall:recall", "read", "small")
    search = Operation("recall.grep:search", "read", "default")
    similar = Operation("recall.recall:similar", "read", "default")
    list = Operation("recall.list:list_pages", "read", "default")
    read = Operation("editing.reading:read", "read", "small")
    write = Operation("editing.text:write", "destructive", "small", is_new=_creates_a_page)
    log = Operation("editing.text:log", "write", "default")
    delete = Operation("editing.text:delete", "destructive")
    move = Operation("editing.moving:move", "write")

    remember = Operation("facts.remember:remember", "write", "small")
    observe = Operation("facts.remember:observe", "write", "default")
    forget = Operation("facts.lifecycle:forget", "destructive", "small", catches_up=True)
    update = Operation("facts.remember:update", "write", catches_up=True)
    confirm = Operation("facts.lifecycle:confirm", "write")
    pin = Operation("facts.lifecycle:pin", "write")
    feedback = Operation("facts.lifecycle:feedback", "write", catches_up=True)
    promote = Operation("facts.lifecycle:promote", "write")
    reject = Operation("facts.lifecycle:reject", "destructive")
    settle = Operation("facts.settle:settle", "destructive", "small", routes_itself=True)
    share = Operation("facts.lifecycle:share", "write", "people", routes_itself=True)
    purge = Operation("sync.purge:purge", "destructive", "people", routes_itself=True)
    lineage = Operation("facts.provenance:lineage", "read")
    provenance = Operation("facts.provenance:provenance", "read")
    ground = Operation("recall.ground:ground", "read")

    links = Operation("graph.edges:links", "read")
    route = Operation("graph.edges:route", "read")
    graph = Operation("graph.report:graph_report", "read")
    discover = Operation("graph.discovery:discover", "read")
    relate = Operation("facts.relate:relate", "write")

    lint = Operation("upkeep.health:lint", "write", "default", catches_up=True, changes_if="fix")
    review = Operation("upkeep.review:review", "read")
    drift = Operation("upkeep.health:drift", "read")
    maintain = Operation("upkeep.maintenance:maintain", "write")

    ingest = Operation("sources.ingest.ingest:ingest", "write", "default", masks_itself="source")
    import_memory = Operation("sources.memories.import_memory:import_memory", "write", masks_itself="source")
    export_skill = Operation("skills.export:export_skill", "write", catches_up=True)

    rules = Operation("sessions.context.operations:rules", "read")
    context = Operation("sessions.context.operations:context", "read")
    record_turn = Operation("sessions.record.operations:record_turn", "write", masks_itself="user assistant")
    save_session = Operation(
        "sessions.record.operations:save_session", "write", "small", masks_itself="messages summary transcript"
    )
    day = Operation("sessions.record.day:day", "read")
    answer_job = Operation("upkeep.jobs.queue:answer_job", "write", "default")
    run_jobs = Operation("upkeep.jobs.queue:run_jobs", "write")
    research = Operation("upkeep.jobs.research:research", "write")
    jobs = Operation("upkeep.jobs.queue:jobs", "read", "default")

    sync = Operation("sync.sync:sync", "write")
    history = Operation("editing.history:history", "read")
    rollback = Operation("editing.versions:rollback", "destructive")
    undo = Operation("editing.versions:undo", "destructive")
    index = Operation("upkeep.indexing:index", "read", catches_up=False, changes_if="rebuild")
    status = Operation("upkeep.status:status", "read", catches_up=False)


OPERATIONS = {name: member for name, member in vars(Operations).items() if isinstance(member, Operation)}
