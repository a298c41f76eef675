"""The table of operations. `make reference` writes their signatures into operations.pyi, for editors and mypy."""

from ..beliefs import facts, lifecycle, provenance, relating
from ..editing import history, moving, purge, reading, sync, text, versions
from ..graph import discovery, edges, report
from ..recall import finding, grounding, listing
from ..sessions import context, recording
from ..sources import ingest, skills
from ..upkeep import health, indexing, jobs, maintenance, review, status
from .registry import Operation, operation


class Operations:
    recall = operation(finding.recall, "read", "small")
    search = operation(listing.search, "read", "default")
    similar = operation(finding.similar, "read", "default")
    list = operation(listing.list_pages, "read", "default")
    read = operation(reading.read, "read", "small")
    write = operation(text.write, "destructive", "small", is_new=text.creates_a_page)
    log = operation(text.log, "write", "default")
    delete = operation(text.delete, "destructive")
    move = operation(moving.move, "write")

    remember = operation(facts.remember, "write", "small")
    observe = operation(facts.observe, "write", "default")
    forget = operation(lifecycle.forget, "destructive", "small", catches_up=True)
    update = operation(lifecycle.update, "write")
    confirm = operation(lifecycle.confirm, "write")
    pin = operation(lifecycle.pin, "write")
    feedback = operation(lifecycle.feedback, "write", catches_up=True)
    promote = operation(lifecycle.promote, "write")
    reject = operation(lifecycle.reject, "destructive")
    settle = operation(lifecycle.settle, "destructive", "default", routes_itself=True)
    purge = operation(purge.purge, "destructive", "people")
    lineage = operation(provenance.lineage, "read")
    provenance = operation(provenance.provenance, "read")
    ground = operation(grounding.ground, "read")

    links = operation(edges.links, "read")
    route = operation(edges.route, "read")
    graph = operation(report.graph_report, "read")
    discover = operation(discovery.discover, "read")
    relate = operation(relating.relate, "write")

    lint = operation(health.lint, "write", "default", catches_up=True, changes_if="fix")
    review = operation(review.review, "read")
    drift = operation(health.drift, "read")
    maintain = operation(maintenance.maintain, "write")

    ingest = operation(ingest.ingest, "write", "default", masks_itself="source")
    export_skill = operation(skills.export_skill, "write", catches_up=True)

    rules = operation(context.rules, "read")
    context = operation(context.context, "read")
    record_turn = operation(recording.record_turn, "write")
    save_session = operation(recording.save_session, "write", "default")
    day = operation(recording.day, "read")
    answer_job = operation(jobs.answer_job, "write")
    run_jobs = operation(jobs.run_jobs, "write")
    research = operation(jobs.research, "write")
    jobs = operation(jobs.jobs, "read")

    sync = operation(sync.sync, "write")
    history = operation(history.history, "read")
    rollback = operation(versions.rollback, "destructive")
    undo = operation(versions.undo, "destructive")
    index = operation(indexing.index, "read", catches_up=False, changes_if="rebuild")
    status = operation(status.status, "read", catches_up=False)


OPERATIONS: dict[str, Operation] = {
    name: member.operation for name, member in vars(Operations).items() if hasattr(member, "operation")
}
