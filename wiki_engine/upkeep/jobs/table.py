"""Every kind of job, in the order that they are offered."""

from ...skills import job as skill_job
from .consolidate import CONSOLIDATE
from .goal import GOAL
from .judge import JUDGE
from .kind import Kind
from .learn import LEARN
from .research import RESEARCH

SKILL = Kind(
    lambda place: skill_job.due(place.store),
    skill_job.PROMPT,
    lambda place, target, data, answer: skill_job.apply(place.store, target, data, answer),
)
JOBS = {
    "learn": LEARN,
    "judge": JUDGE,
    "consolidate": CONSOLIDATE,
    "skill": SKILL,
    "goal": GOAL,
    "research": RESEARCH,
}
