# Generated from operations.py by `make reference`.
from typing import Any, Literal, overload
import builtins
import wiki_engine.editing.history
import wiki_engine.editing.moving
import wiki_engine.editing.reading
import wiki_engine.editing.text
import wiki_engine.editing.versions
import wiki_engine.facts.lifecycle
import wiki_engine.facts.provenance
import wiki_engine.facts.relate
import wiki_engine.facts.settle
import wiki_engine.facts.statements
import wiki_engine.graph.discovery
import wiki_engine.graph.edges
import wiki_engine.graph.report
import wiki_engine.recall.budget
import wiki_engine.recall.grep
import wiki_engine.recall.ground
import wiki_engine.recall.list
import wiki_engine.recall.recall
import wiki_engine.sessions.context.operations
import wiki_engine.sessions.record.day
import wiki_engine.sessions.record.operations
import wiki_engine.skills.export
import wiki_engine.sources.ingest.ingest
import wiki_engine.sources.memories.import_memory
import wiki_engine.sync.purge
import wiki_engine.sync.sync
import wiki_engine.upkeep.health
import wiki_engine.upkeep.indexing
import wiki_engine.upkeep.jobs.queue
import wiki_engine.upkeep.jobs.research
import wiki_engine.upkeep.maintenance
import wiki_engine.upkeep.review
import wiki_engine.upkeep.status
from .registry import Operation

OPERATIONS: dict[str, Operation]

class Operations:
    def recall(
        self,
        query: str,
        *,
        limit: int = 10,
        offset: int | None = None,
        per_page: int | None = None,
        max_tokens: int = 6000,
        method: Literal['hybrid', 'keyword', 'vector'] = 'hybrid',
        intent: Literal['why', 'when', 'entity', 'general'] | None = None,
        follow_edges: bool = True,
        as_of: str | None = None,
        include_inactive: bool = False,
        relevant_only: bool = False,
        explain: bool = False,
        wikis: builtins.list[str] | str | None = None,
        type: str | None = None,
        tags: builtins.list[str] | str | None = None,
        folder: str | None = None,
        project: str | None = None,
        since: str | None = None,
        until: str | None = None,
        where: builtins.list[str] | dict[str, Any] | str | None = None,
    ) -> wiki_engine.recall.recall.Recalled:
        """Find what the wiki knows, best first. Call it before answering from memory or asking the user again.

        Only current beliefs are served: a superseded page gives way to its successor.

        Args:
            query: A question, words, an identifier or a "quoted phrase".
            limit: Most hits.
            offset: Hits to skip.
            per_page: Most hits from one page.
            max_tokens: Budget for the hits.
            method: Force keywords or vectors alone.
            intent: Which edges to follow from the best hits; detected if left out.
            follow_edges: Also bring the pages that the best hits lead to.
            as_of: As the wiki was at this time.
            include_inactive: Also superseded, forgotten and pending pages.
            relevant_only: Leave out hits below the relevance floor.
            explain: Show each score's signals.
            wikis: Which of the user's wikis to search, or "all"; this and the personal one if left out.
            type: Only these page types, comma-separated.
            tags: Only pages with all these tags.
            folder: Only this folder.
            project: Only this project.
            since: Only from this date on.
            until: Only up to this date.
            where: Conditions on properties, such as ["rating>6", "author=Ana"].
        """

    def search(
        self,
        pattern: str,
        *,
        regex: bool = False,
        case_sensitive: bool = False,
        limit: int = 50,
        type: str | None = None,
        tags: builtins.list[str] | str | None = None,
        folder: str | None = None,
        project: str | None = None,
        since: str | None = None,
        until: str | None = None,
        where: builtins.list[str] | dict[str, Any] | str | None = None,
    ) -> wiki_engine.recall.grep.SearchReply:
        """Find every line that holds an exact text, like grep. For questions, call recall.

        Args:
            pattern: The text.
            regex: Read it as a regular expression.
            case_sensitive: Match letter case.
            limit: Most matches.
            type: Only these page types, comma-separated.
            tags: Only pages with all these tags.
            folder: Only this folder.
            project: Only this project.
            since: Only from this date on.
            until: Only up to this date.
            where: Conditions on properties, such as ["rating>6", "author=Ana"].
        """

    def similar(
        self,
        path: str,
        *,
        limit: int = 10,
        wiki: str | None = None,
    ) -> wiki_engine.recall.budget.Hits:
        """Find the pages most like one page. Call it to spot overlap, or pages worth linking.

        Args:
            path: The page.
            limit: Most hits.
            wiki: The hit's wiki, if it names one.
        """

    def list(
        self,
        *,
        limit: int = 100,
        offset: int = 0,
        order: str = 'path',
        columns: builtins.list[str] | str | None = None,
        count: str | None = None,
        tasks: bool = False,
        include_inactive: bool = True,
        type: str | None = None,
        tags: builtins.list[str] | str | None = None,
        folder: str | None = None,
        project: str | None = None,
        since: str | None = None,
        until: str | None = None,
        where: builtins.list[str] | dict[str, Any] | str | None = None,
    ) -> wiki_engine.recall.list.ListReply:
        """List pages. Call it to see what a folder, type or project holds, or to ask about properties.

        Args:
            limit: Most pages.
            offset: Pages to skip.
            order: path, newest, or a property; -year descends.
            columns: Properties to show.
            count: Instead, count this property's values, such as tags.
            tasks: Instead, list the pages' open tasks.
            include_inactive: Also superseded, forgotten and pending pages.
            type: Only these page types, comma-separated.
            tags: Only pages with all these tags.
            folder: Only this folder.
            project: Only this project.
            since: Only from this date on.
            until: Only up to this date.
            where: Conditions on properties, such as ["rating>6", "author=Ana"].
        """

    def read(
        self,
        path: str,
        *,
        section: str | None = None,
        lines: str | builtins.list[int] | None = None,
        display: bool = False,
        as_of: str | None = None,
        wiki: str | None = None,
    ) -> wiki_engine.editing.reading.ReadReply:
        """Read a page. Call it to see a hit in full, and before changing a page.

        Args:
            path: The page.
            section: Only the section under this heading.
            lines: Only these lines, as "10-40".
            display: To show it to a person: not counted as a use, with its links resolved; an attachment in base64.
            as_of: As it was at this time.
            wiki: The hit's wiki, if it names one.
        """

    def write(
        self,
        path: str,
        content: str | None = None,
        *,
        mode: Literal['create', 'replace', 'append', 'section', 'patch'] = 'create',
        section: str | None = None,
        find: str | None = None,
        properties: dict[str, Any] | None = None,
        expect: str | None = None,
        reason: str | None = None,
        wiki: str | None = None,
    ) -> wiki_engine.editing.text.WriteReply:
        """Create or edit a markdown page. Call it for notes and documents; for one fact, call remember.

        Args:
            path: The page, such as concepts/caching.
            content: The new text.
            mode: create never overwrites; section and patch replace one part.
            section: The heading whose text to replace.
            find: The exact text that patch replaces.
            properties: Frontmatter keys to set; null removes one.
            expect: The hash from read; a changed page is refused.
            reason: Why, for the history.
            wiki: The hit's wiki, if it names one.
        """

    def log(
        self,
        text: str,
    ) -> wiki_engine.editing.text.LogReply:
        """Add a dated line to the wiki's log. Call it when something notable has happened or is done.

        Args:
            text: What happened.
        """

    def delete(
        self,
        path: str,
        *,
        expect: str | None = None,
        reason: str | None = None,
        wiki: str | None = None,
    ) -> wiki_engine.editing.text.DeleteReply:
        """Delete a page, and list the pages whose links it strands. Rollback brings it back.

        Args:
            path: The page's exact path.
            expect: The hash from read; a changed page is refused.
            reason: Why, for the history.
            wiki: The hit's wiki, if it names one.
        """

    def move(
        self,
        path: str,
        to: str,
        *,
        merge: bool = False,
        dry_run: bool = False,
        reason: str | None = None,
        wiki: str | None = None,
    ) -> wiki_engine.editing.moving.MoveReply:
        """Rename or move a page, an attachment or a folder, and rewrite every link to it, in one commit.

        Args:
            path: The page, attachment or folder.
            to: Its new path; ending in / it is a folder to move into.
            merge: Fold the page into the existing page `to`, which gains its text and its name as an alias.
            dry_run: Only say what would change.
            reason: Why, for the history.
            wiki: The hit's wiki, if it names one.
        """

    @overload
    def remember(
        self,
        text: str,
        *,
        facts: builtins.list[dict[str, Any] | str] | None = None,
        type: Literal['profile', 'preference', 'decision', 'rule', 'goal', 'project', 'pattern', 'setup', 'entity', 'event', 'issue', 'learning', 'request', 'fact'] | None = None,
        source: str | None = None,
        scope: Literal['project', 'branch', 'personal'] | None = None,
        branch: str | None = None,
        supersedes: str | builtins.list[str] | None = None,
        subject: str | None = None,
        attribute: str | None = None,
        project: str | None = None,
        files: builtins.list[str] | str | None = None,
        tags: builtins.list[str] | str | None = None,
        reason: str | None = None,
        tradeoffs: str | None = None,
        valid_from: str | None = None,
        valid_until: str | None = None,
        expiry: Literal['static', 'normal', 'volatile'] | None = None,
        importance: float | None = None,
        enrichment: Literal['store', 'keywords', 'links'] | None = None,
        priority: int | None = None,
        pinned: bool | None = None,
        stage: bool | None = None,
    ) -> wiki_engine.facts.statements.Kept:
        """Store one lasting fact, preference, decision or rule. Call it when you learn something worth keeping.
        Then read `conflicts` and `related` in the reply: if it makes one of them untrue, call settle.

        Args:
            text: One self-contained statement.
            facts: Several at once: objects with text and any of these fields.
            type: Inferred if left out.
            source: "user" if the user said it, else "agent", a file or a URL.
            scope: Whom it is for: the team, this git branch, or the user alone.
            branch: The git branch that it holds on, if not the one checked out.
            supersedes: Path of the page that this replaces.
            subject: With attribute: replaces the fact that has the same two.
            attribute: Which property of the subject this states.
            project: The project it belongs to.
            files: Project files or folders that it is about.
            tags: Tags.
            reason: A decision's rationale, or why the belief changed.
            tradeoffs: What a decision gives up.
            valid_from: When it became true, if not now.
            valid_until: When it stops being true.
            expiry: Needs confirming never, after 90 days, or after 7.
            importance: From 0 to 1; inferred if left out.
            enrichment: Store only, add keywords and entities, or also link the pages it names.
            priority: A rule's rank, from 1 to 10.
            pinned: Never decays or expires.
            stage: Hold it as pending until someone promotes it.
        """

    @overload
    def remember(
        self,
        text: None = None,
        *,
        facts: builtins.list[dict[str, Any] | str] | None = None,
        type: Literal['profile', 'preference', 'decision', 'rule', 'goal', 'project', 'pattern', 'setup', 'entity', 'event', 'issue', 'learning', 'request', 'fact'] | None = None,
        source: str | None = None,
        scope: Literal['project', 'branch', 'personal'] | None = None,
        branch: str | None = None,
        supersedes: str | builtins.list[str] | None = None,
        subject: str | None = None,
        attribute: str | None = None,
        project: str | None = None,
        files: builtins.list[str] | str | None = None,
        tags: builtins.list[str] | str | None = None,
        reason: str | None = None,
        tradeoffs: str | None = None,
        valid_from: str | None = None,
        valid_until: str | None = None,
        expiry: Literal['static', 'normal', 'volatile'] | None = None,
        importance: float | None = None,
        enrichment: Literal['store', 'keywords', 'links'] | None = None,
        priority: int | None = None,
        pinned: bool | None = None,
        stage: bool | None = None,
    ) -> wiki_engine.facts.statements.KeptSeveral:
        """Store one lasting fact, preference, decision or rule. Call it when you learn something worth keeping.
        Then read `conflicts` and `related` in the reply: if it makes one of them untrue, call settle.

        Args:
            text: One self-contained statement.
            facts: Several at once: objects with text and any of these fields.
            type: Inferred if left out.
            source: "user" if the user said it, else "agent", a file or a URL.
            scope: Whom it is for: the team, this git branch, or the user alone.
            branch: The git branch that it holds on, if not the one checked out.
            supersedes: Path of the page that this replaces.
            subject: With attribute: replaces the fact that has the same two.
            attribute: Which property of the subject this states.
            project: The project it belongs to.
            files: Project files or folders that it is about.
            tags: Tags.
            reason: A decision's rationale, or why the belief changed.
            tradeoffs: What a decision gives up.
            valid_from: When it became true, if not now.
            valid_until: When it stops being true.
            expiry: Needs confirming never, after 90 days, or after 7.
            importance: From 0 to 1; inferred if left out.
            enrichment: Store only, add keywords and entities, or also link the pages it names.
            priority: A rule's rank, from 1 to 10.
            pinned: Never decays or expires.
            stage: Hold it as pending until someone promotes it.
        """

    def observe(
        self,
        text: str,
        *,
        kind: Literal['preference', 'pattern', 'feedback'] | None = None,
    ) -> wiki_engine.facts.statements.Kept:
        """Record what you notice about the user: a preference, a habit, or feedback on your work.

        Args:
            text: One statement about the user.
            kind: Inferred if left out.
        """

    def forget(
        self,
        path: str | None = None,
        *,
        query: str | None = None,
        reason: str | None = None,
        paths: builtins.list[str] | None = None,
        expect: dict[str, str] | None = None,
        wiki: str | None = None,
    ) -> wiki_engine.facts.lifecycle.Forgotten:
        """Stop believing a page. Call it when the user says to forget something, or a fact is wrong. It can be undone.

        Args:
            path: The page.
            query: Or words that clearly match one fact.
            reason: Why.
            paths: Or several pages.
            expect: By path, the hash that each page must still have.
            wiki: The hit's wiki, if it names one.
        """

    def update(
        self,
        path: str,
        text: str,
        *,
        type: Literal['profile', 'preference', 'decision', 'rule', 'goal', 'project', 'pattern', 'setup', 'entity', 'event', 'issue', 'learning', 'request', 'fact'] | None = None,
        source: str | None = None,
        scope: Literal['project', 'branch', 'personal'] | None = None,
        branch: str | None = None,
        supersedes: str | builtins.list[str] | None = None,
        subject: str | None = None,
        attribute: str | None = None,
        project: str | None = None,
        files: builtins.list[str] | str | None = None,
        tags: builtins.list[str] | str | None = None,
        reason: str | None = None,
        tradeoffs: str | None = None,
        valid_from: str | None = None,
        valid_until: str | None = None,
        expiry: Literal['static', 'normal', 'volatile'] | None = None,
        importance: float | None = None,
        enrichment: Literal['store', 'keywords', 'links'] | None = None,
        priority: int | None = None,
        pinned: bool | None = None,
        stage: bool | None = None,
        wiki: str | None = None,
    ) -> wiki_engine.facts.statements.Kept:
        """Replace a fact with a new statement. The old page is kept, and the new one inherits its labels.

        Args:
            path: The fact to replace.
            text: What is true now.
            type: Inferred if left out.
            source: "user" if the user said it, else "agent", a file or a URL.
            scope: Whom it is for: the team, this git branch, or the user alone.
            branch: The git branch that it holds on, if not the one checked out.
            supersedes: Path of the page that this replaces.
            subject: With attribute: replaces the fact that has the same two.
            attribute: Which property of the subject this states.
            project: The project it belongs to.
            files: Project files or folders that it is about.
            tags: Tags.
            reason: A decision's rationale, or why the belief changed.
            tradeoffs: What a decision gives up.
            valid_from: When it became true, if not now.
            valid_until: When it stops being true.
            expiry: Needs confirming never, after 90 days, or after 7.
            importance: From 0 to 1; inferred if left out.
            enrichment: Store only, add keywords and entities, or also link the pages it names.
            priority: A rule's rank, from 1 to 10.
            pinned: Never decays or expires.
            stage: Hold it as pending until someone promotes it.
            wiki: The hit's wiki, if it names one.
        """

    def confirm(
        self,
        path: str | None = None,
        *,
        source: str | None = None,
        paths: builtins.list[str] | None = None,
        expect: dict[str, str] | None = None,
        wiki: str | None = None,
    ) -> wiki_engine.facts.lifecycle.Confirmed:
        """Say that a fact is still true, which restarts its expiry and decay, and ties it to the code as it is now.

        Args:
            path: The page.
            source: A further source that agrees.
            paths: Or several pages.
            expect: By path, the hash that each page must still have.
            wiki: The hit's wiki, if it names one.
        """

    def pin(
        self,
        path: str,
        *,
        pinned: bool = True,
        wiki: str | None = None,
    ) -> wiki_engine.facts.lifecycle.Pinned:
        """Keep a fact from decaying, expiring or being archived.

        Args:
            path: The page.
            pinned: False takes the pin out.
            wiki: The hit's wiki, if it names one.
        """

    def feedback(
        self,
        path: str,
        *,
        helpful: bool = True,
        wiki: str | None = None,
    ) -> wiki_engine.facts.lifecycle.Feedback:
        """Say whether a page helped. What helps decays more slowly and wins near ties.

        Args:
            path: The page.
            helpful: False if it misled.
            wiki: The hit's wiki, if it names one.
        """

    def promote(
        self,
        path: str | None = None,
        *,
        reason: str | None = None,
        over_successor: bool = False,
        dry_run: bool = False,
        paths: builtins.list[str] | None = None,
        expect: dict[str, str] | None = None,
        wiki: str | None = None,
    ) -> wiki_engine.facts.lifecycle.Promoted:
        """Make a pending fact canonical, or bring back one that was forgotten or rejected.

        Args:
            path: The page.
            reason: Why.
            over_successor: Bring back a superseded fact, and retire the one believed in its place.
            dry_run: Only say what it would supersede.
            paths: Or several pages.
            expect: By path, the hash that each page must still have.
            wiki: The hit's wiki, if it names one.
        """

    def reject(
        self,
        path: str | None = None,
        *,
        reason: str | None = None,
        paths: builtins.list[str] | None = None,
        expect: dict[str, str] | None = None,
        wiki: str | None = None,
    ) -> wiki_engine.facts.lifecycle.Rejected:
        """Turn down a pending fact, or roll back a wrong one, which brings back what it had superseded.

        Args:
            path: The page.
            reason: Why.
            paths: Or several pages.
            expect: By path, the hash that each page must still have.
            wiki: The hit's wiki, if it names one.
        """

    def settle(
        self,
        path: str,
        other: str,
        *,
        keep_both: bool = False,
        reason: str | None = None,
        text: str | None = None,
        expect: dict[str, str] | None = None,
        wiki: str | None = None,
    ) -> wiki_engine.facts.settle.Settled:
        """Settle two facts that conflict or are related: the first replaces the other, or both are true.

        Args:
            path: The page that is right.
            other: The page that it replaces.
            keep_both: Both are true.
            reason: Why.
            text: For a sync conflict, the merged page.
            expect: By path, the hash that each page must still have.
            wiki: The hit's wiki, if it names one.
        """

    def share(
        self,
        path: str,
        *,
        expect: dict[str, str] | None = None,
        wiki: str | None = None,
    ) -> wiki_engine.facts.lifecycle.Shared:
        """Make a private page, or a branch's fact, the project's. The next sync sends it.

        Args:
            path: The page. A fact in your personal wiki is copied to the project's.
            expect: By path, the hash that the page must still have.
            wiki: The hit's wiki, if it names one.
        """

    def purge(
        self,
        path: str,
        *,
        confirm: bool = False,
        wiki: str | None = None,
    ) -> wiki_engine.sync.purge.PurgeReply:
        """Erase a page for good, from the files, the index, the use counts and the history. This cannot be undone.

        Args:
            path: The page's exact path; it may be deleted already.
            confirm: Go ahead.
            wiki: The hit's wiki, if it names one.
        """

    def lineage(
        self,
        path: str,
        *,
        wiki: str | None = None,
    ) -> wiki_engine.facts.provenance.Lineage:
        """Show the chain of beliefs that a page is part of, oldest first, and which one is current.

        Args:
            path: Any page in the chain.
            wiki: The hit's wiki, if it names one.
        """

    @overload
    def provenance(
        self,
        path: str,
        *,
        wiki: str | None = None,
    ) -> wiki_engine.facts.provenance.PageProvenance:
        """Show a page's source, trust, corroboration, confidence and dependents; without a path, a report on all facts.

        Args:
            path: The page.
            wiki: The hit's wiki, if it names one.
        """

    @overload
    def provenance(
        self,
        path: None = None,
        *,
        wiki: str | None = None,
    ) -> wiki_engine.facts.provenance.WikiProvenance:
        """Show a page's source, trust, corroboration, confidence and dependents; without a path, a report on all facts.

        Args:
            path: The page.
            wiki: The hit's wiki, if it names one.
        """

    def ground(
        self,
        query: str,
        answer: str,
    ) -> wiki_engine.recall.ground.Grounded:
        """Score from 0 to 1 how well the wiki supports an answer, on five signals. Call it before relying on one.

        It compares words and meaning; it does not reason.

        Args:
            query: The question.
            answer: The answer to check.
        """

    def links(
        self,
        path: str,
        *,
        depth: int = 1,
        relation: Literal['link', 'depends_on', 'extends', 'contradicts', 'required_by', 'references', 'supersedes'] | None = None,
        discovered: bool = False,
        limit: int = 200,
        offset: int = 0,
        order: Literal['path', 'importance'] = 'path',
        wiki: str | None = None,
    ) -> wiki_engine.graph.edges.LinksReply:
        """Show what a page links to and what links to it, with each edge's relation. Call it to explore around a page.

        Args:
            path: The page.
            depth: How many edges to walk.
            relation: Only edges of this kind.
            discovered: Also the edges that are discovered or rejected, not written.
            limit: Most edges each way.
            offset: Skip this many each way.
            order: By path, or typed edges and believed, important, well-linked pages first.
            wiki: The hit's wiki, if it names one.
        """

    def route(
        self,
        path: str,
        to: str,
        *,
        wiki: str | None = None,
    ) -> wiki_engine.graph.edges.RouteReply:
        """Find the shortest chain of edges between two pages, in either direction. It passes through no index or log.

        Args:
            path: One page.
            to: The other.
            wiki: The hit's wiki, if it names one.
        """

    def graph(
        self,
        *,
        format: Literal['report', 'mermaid', 'graphml', 'nodes'] = 'report',
        limit: int = 15,
        folder: str | None = None,
        project: str | None = None,
        path: str | None = None,
        depth: int = 1,
        offset: int = 0,
        wiki: str | None = None,
    ) -> wiki_engine.graph.report.GraphReply:
        """Report the graph's hubs, isolated pages, orphans, knowledge gaps and components, or export it.

        Args:
            format: The report; the hubs as a Mermaid diagram, or as nodes and links; or the whole graph as GraphML.
            limit: Most entries in each list.
            folder: Only this folder.
            project: Only this project.
            path: For mermaid and nodes: the pages around this one, in place of the hubs.
            depth: How many edges away from `path`.
            offset: Skip this many nodes.
            wiki: The hit's wiki, if it names one.
        """

    def discover(
        self,
        path: str | None = None,
        *,
        limit: int = 50,
        wiki: str | None = None,
    ) -> wiki_engine.graph.discovery.DiscoverReply:
        """Propose edges from unlinked mentions, cue phrases and nearest neighbours. No page changes; `relate` accepts one.

        From a confidence of 0.85 an edge is active; below that it waits for review.

        Args:
            path: Only edges from this page.
            limit: Most edges.
            wiki: The hit's wiki, if it names one.
        """

    def relate(
        self,
        path: str,
        to: str,
        *,
        relation: Literal['depends_on', 'extends', 'contradicts', 'required_by', 'references', 'supersedes'] = 'references',
        reject: bool = False,
        wiki: str | None = None,
    ) -> wiki_engine.facts.relate.Linked:
        """Link one page to another with a relation, as when accepting a proposed edge; or reject the edge for good.

        Args:
            path: The page that the edge leaves.
            to: The page that it reaches.
            relation: What the first page is to the second.
            reject: Remove the edge, and never propose it again.
            wiki: The hit's wiki, if it names one.
        """

    def lint(
        self,
        path: str | None = None,
        *,
        fix: bool = False,
        dry_run: bool = False,
        ignore: builtins.list[str] | str | None = None,
        fail_on: Literal['error', 'warning', 'info'] = 'error',
        check: builtins.list[str] | str | None = None,
        limit: int | None = None,
        offset: int = 0,
        wiki: str | None = None,
    ) -> wiki_engine.upkeep.health.LintReply:
        """Check the wiki for broken links, bad frontmatter, secrets, and stale, twin or contradicting pages.

        Args:
            path: Only this page or folder.
            fix: Apply the safe fixes.
            dry_run: Only preview the fixes.
            ignore: Checks or folders to skip.
            fail_on: The mildest severity that counts as failing.
            check: Only findings of these checks.
            limit: Most findings, a few of each kind first.
            offset: Skip this many.
            wiki: The hit's wiki, if it names one.
        """

    def review(
        self,
        *,
        limit: int = 20,
        offset: int = 0,
        kind: Literal['pending', 'conflicts', 'related', 'stale_code', 'expired', 'edges'] | None = None,
        quick: bool = False,
    ) -> wiki_engine.upkeep.review.Review:
        """List what waits for a decision: drafts, conflicts, facts that may be replaced, stale or expired, and edges.

        Args:
            limit: Most of each kind.
            offset: How many of each kind to skip.
            kind: List only this kind. All are still counted.
            quick: On a large wiki, neither list nor count edges, which take seconds.
        """

    def drift(
        self,
        *,
        limit: int = 20,
    ) -> wiki_engine.upkeep.health.DriftReply:
        """Score from 0 to 10 how far the wiki has drifted from the present, with the reasons.

        It is the mean over current pages, so it reads the same at any size. Historical pages are exempt.

        Args:
            limit: Most reasons.
        """

    def maintain(
        self,
        *,
        dry_run: bool = False,
    ) -> wiki_engine.upkeep.maintenance.MaintainReply:
        """Merge duplicates, settle clear conflicts, group minor facts, correct types and archive the long unused.

        It is one commit, which `undo` takes back. It never deletes, and never rewrites a page that a person wrote.

        Args:
            dry_run: Only say what would be done.
        """

    def ingest(
        self,
        source: str,
        *,
        project: str | None = None,
        tags: builtins.list[str] | str | None = None,
    ) -> wiki_engine.sources.ingest.ingest.Ingested:
        """Copy a file, folder or URL into the wiki under sources/, and name the pages that it bears on.

        Ingesting again updates the page and keeps a person's edits. Chat exports become session pages.

        Args:
            source: A path or an http(s) URL.
            project: The project it belongs to.
            tags: Tags for its pages.
        """

    def import_memory(
        self,
        source: str | None = None,
        *,
        dry_run: bool = False,
        project: str | None = None,
    ) -> wiki_engine.sources.memories.import_memory.ImportedMemory:
        """Take in another tool's memory, such as CLAUDE.md, or its past sessions. Without a source, list what there is.

        It reads CLAUDE.md, AGENTS.md, Claude Code's memory folder, Cursor's rules, Hermes's MEMORY.md and USER.md, the
        MCP reference server's memory.jsonl and a mem0 export. Run again, it brings only what has changed.

        Args:
            source: A file, a folder, "all" for every file that is listed, or "sessions" for hosts' logs of this project.
            dry_run: Only show what would be kept.
            project: The project that the facts belong to.
        """

    def export_skill(
        self,
        topic: str | None = None,
        *,
        name: str | None = None,
        out: str | None = None,
        deploy: Literal['hermes', 'claude-code'] | None = None,
    ) -> wiki_engine.skills.export.ExportedSkill:
        """Turn a procedure and the facts on it into a SKILL.md, also kept under skills/. Without a topic, list good topics.

        Args:
            topic: What the skill is about.
            name: The skill's name; made from the topic if left out.
            out: The folder to put NAME/SKILL.md in; .nexus/skills if left out.
            deploy: Put it in this host's skills folder.
        """

    def rules(
        self,
        *,
        project: str | None = None,
    ) -> wiki_engine.sessions.context.operations.RulesInForce:
        """List the rules in force, highest priority first. `remember` with type rule adds one; `forget` deactivates it.

        Args:
            project: Only those that apply to this project.
        """

    def context(
        self,
        query: str | None = None,
        *,
        session: str | None = None,
        project: str | None = None,
        max_tokens: int = 2000,
        layers: builtins.list[str] | str | None = None,
        files: builtins.list[str] | str | None = None,
        event: Literal['startup', 'resume', 'clear', 'compact', 'fork', 'prompt', 'file', 'failure', 'precompact', 'subagent'] | None = None,
        explain: bool = False,
        as_of: str | None = None,
    ) -> wiki_engine.sessions.context.operations.Context:
        """Gather what to keep in mind for a turn: rules, the profile, the project, relevant facts, and recent work.

        Args:
            query: What the user just said; after a `failure` its error, and with a `file` what was written there.
            session: The conversation's id.
            project: The active project; the last one worked on if left out.
            max_tokens: Budget for the whole context.
            layers: Only these layers, such as rules,facts.
            files: Files of the project whose facts are wanted. A session is given each fact once.
            event: What just happened in the host. It chooses the layers, and leaves out what the session already has.
            explain: Also list each item with the reason why it is there. Nothing then counts as given.
            as_of: As the wiki was at this time. It is given whole, whatever the session already has.
        """

    def record_turn(
        self,
        session: str,
        user: str | None = None,
        assistant: str | None = None,
        *,
        project: str | None = None,
    ) -> wiki_engine.sessions.record.operations.Recorded:
        """Add one exchange to a session's page. What the user says that is plainly lasting also becomes a fact or rule.

        Args:
            session: Any id that stays the same through the conversation.
            user: What the user said.
            assistant: What the assistant answered.
            project: The project being worked on.
        """

    def save_session(
        self,
        title: str | None = None,
        summary: str | None = None,
        *,
        asked: str | None = None,
        built: builtins.list[str] | str | None = None,
        files: builtins.list[str] | str | None = None,
        decisions: builtins.list[str] | str | None = None,
        open_items: builtins.list[str] | str | None = None,
        done: builtins.list[str] | str | None = None,
        project: str | None = None,
        session: str | None = None,
        messages: builtins.list[dict[str, Any]] | None = None,
        transcript: str | None = None,
        ended: bool = True,
    ) -> wiki_engine.sessions.record.operations.Saved:
        """Save what this session did. Call it when a piece of work ends; saving again only adds what is new.

        Args:
            title: A short name for the session.
            summary: What happened.
            asked: What the user asked for.
            built: What was made or changed.
            files: Files touched.
            decisions: Decisions made, one statement each.
            open_items: What is left; added to the project's todos.
            done: Todos to close.
            project: The project.
            session: The id that its turns were recorded under.
            messages: The transcript: objects with role and content.
            transcript: The host's log of the session, read on from where it was left. Not for agents.
            ended: False if the conversation goes on.
        """

    def day(
        self,
        date: str | None = None,
    ) -> wiki_engine.sessions.record.day.Day:
        """Sum up one day: its daily note, its sessions, what was decided and learned, and its log. No model is needed.

        Args:
            date: The day; today if left out.
        """

    def answer_job(
        self,
        id: str,
        answer: dict[str, Any] | str,
    ) -> wiki_engine.upkeep.jobs.queue.AnsweredJob:
        """Submit the answer to a job. It is validated, and refused if the pages have changed since the job was listed.

        Args:
            id: The job's id.
            answer: The JSON object that its prompt asks for.
        """

    def run_jobs(
        self,
        *,
        limit: int = 20,
        patient: bool = False,
    ) -> wiki_engine.upkeep.jobs.queue.JobsRun:
        """Have the configured language model do the jobs that are due. A long-lived process does this by itself.

        Args:
            limit: Most jobs.
            patient: After the day's first call, let sessions wait until there are enough to fill one.
        """

    def research(
        self,
        topic: str,
    ) -> wiki_engine.upkeep.jobs.research.Researched:
        """Search the web for a topic, and queue a job that turns the results into pending, untrusted facts.

        Args:
            topic: What to look up. It is sent to a search engine.
        """

    def jobs(
        self,
        *,
        limit: int = 5,
        kind: str | None = None,
    ) -> wiki_engine.upkeep.jobs.queue.OfferedJobs:
        """List optional work for a language model, each with its prompt. Only when asked: do one, then call answer_job.

        Args:
            limit: Most jobs.
            kind: Only this kind, such as "learn".
        """

    def sync(
        self,
        remote: str | None = None,
        *,
        dry_run: bool = False,
        allow_deletions: bool = False,
        join: bool = False,
        private: bool | None = None,
        branch: str | None = None,
    ) -> wiki_engine.sync.sync.SyncReply:
        """Fetch, merge and push the shared pages through a git remote. In a true conflict both texts stay, as two pages.

        Args:
            remote: A git URL or path. It is remembered.
            dry_run: Only say what would come and go.
            allow_deletions: Go ahead with the deletions that were held back.
            join: Merge with a remote that holds something other than this wiki.
            private: This remote is mine alone, so private pages travel too. It is remembered for that remote.
            branch: Use only this branch of the remote, which is the project's own if none is given. It is remembered.
        """

    def history(
        self,
        path: str | None = None,
        *,
        limit: int = 20,
        diff: bool = False,
        offset: int = 0,
        actor: str | None = None,
        since: str | None = None,
        change: Literal['added', 'changed', 'deleted', 'moved'] | None = None,
        version: str | None = None,
        wiki: str | None = None,
    ) -> wiki_engine.editing.history.HistoryReply:
        """Show who changed a page, when and why, newest first; without a path, the whole wiki's changes.

        Args:
            path: The page; it may be deleted or moved.
            limit: Most versions.
            diff: Show what each version changed.
            offset: Versions to skip.
            actor: Only this name's versions, or those of `agents` or `people`.
            since: Only versions from this time on.
            change: Only versions that did this to a file.
            version: Only this one, with all of its files.
            wiki: The hit's wiki, if it names one.
        """

    def rollback(
        self,
        path: str,
        version: str | None = None,
        *,
        expect: str | None = None,
        reason: str | None = None,
        wiki: str | None = None,
    ) -> wiki_engine.editing.versions.RollbackReply:
        """Bring back an earlier text of a page, even a deleted one, as a new commit.

        Args:
            path: The page.
            version: An id from history; left out, the text before the last change.
            expect: The hash from read; a changed page is refused.
            reason: Why, for the history.
            wiki: The hit's wiki, if it names one.
        """

    def undo(
        self,
        version: str,
        *,
        path: str | None = None,
        dry_run: bool = False,
        reason: str | None = None,
        wiki: str | None = None,
    ) -> wiki_engine.editing.versions.UndoReply:
        """Take back one whole change, such as a move or a maintenance run, as a new commit.

        Args:
            version: An id from history.
            path: Take back only what it did to this page.
            dry_run: Only say which files would be changed or deleted.
            reason: Why, for the history.
            wiki: The hit's wiki, if it names one.
        """

    def index(
        self,
        *,
        rebuild: bool = False,
        wait: bool = False,
    ) -> wiki_engine.upkeep.indexing.Indexed:
        """Bring the index up to date with the pages. Every answer does this itself; call it to wait for the vectors.

        Args:
            rebuild: Start from nothing.
            wait: Also wait for the transformer's vectors.
        """

    def status(
        self,
        *,
        layer: Literal['rules', 'profile', 'brief', 'project', 'facts', 'skills', 'hints', 'session', 'recent_turns', 'diary', 'nudge', 'warning', 'reminder'] | None = None,
        query: str | None = None,
        session: str | None = None,
    ) -> wiki_engine.upkeep.status.Status:
        """Show the wiki's size, what is connected, and what is wrong with its set-up. Call it when something seems off.

        Args:
            layer: Instead, show all that this layer of the context holds.
            query: For the layers that depend on one.
            session: For the layers that depend on one.
        """
