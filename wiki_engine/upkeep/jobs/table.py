"""Every kind of job, in the order that they are offered."""

from ...skills import job as skill_job
from .consolidate import CONSOLIDATE
from .diary import DIARY, FOLD
from .extract import EXTRACT
from .goal import GOAL
from .judge import JUDGE
from .kind import Kind
from .research import RESEARCH
from .retype import RETYPE

SKILL = Kind(
    lambda place: skill_job.due(place.store),
    skill_job.PROMPT,
    lambda place, target, data, answer: skill_job.apply(place.store, target, data, answer),
)
JOBS = {
    "judge": JUDGE,
    "extract": EXTRACT,
    "diary": DIARY,
    "fold": FOLD,
    "consolidate": CONSOLIDATE,
    "retype": RETYPE,
    "skill": SKILL,
    "goal": GOAL,
    "research": RESEARCH,
}
