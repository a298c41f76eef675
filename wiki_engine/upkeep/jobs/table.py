"""Every kind of job, in the order that they are offered."""

from .consolidating import CONSOLIDATE
from .diary import DIARY, FOLD
from .extracting import EXTRACT
from .goal import GOAL
from .judging import JUDGE
from .researching import RESEARCH
from .retyping import RETYPE

JOBS = {
    "judge": JUDGE,
    "extract": EXTRACT,
    "diary": DIARY,
    "fold": FOLD,
    "consolidate": CONSOLIDATE,
    "retype": RETYPE,
    "goal": GOAL,
    "research": RESEARCH,
}
