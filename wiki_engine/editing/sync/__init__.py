"""Exchange pages with a git remote. Git moves the commits; merging is ours, so no marker ever reaches a page.

| Module | Job |
|---|---|
| `operation` | Take the request, and say what happened |
| `exchange` | One round: fetch, merge and push |
| `remote` | Remember the remote, and talk to it |
| `ledger` | What earlier syncs left to know, and which commits here and there correspond |
| `sides` | What each side has done since the last sync: moves, deletions, edits by hand |
| `our_work` | Which of those were really the work of a git repository around the wiki |
| `travel` | Which files may come and go |
| `incoming`, `outgoing` | Plan the merge; make what is pushed |
| `contents` | Merge one file |
| `copying` | Copy commits without the files that must stay behind |
"""

from .operation import sync
from .remote import remembered_remote

__all__ = ["remembered_remote", "sync"]
