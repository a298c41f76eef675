"""Optional work for a language model. A kind of job is when it is due, its prompt, and what an answer changes."""

from .queue import EVERY_SECONDS, answer_job, jobs, run_jobs
from .researching import research

__all__ = ["EVERY_SECONDS", "answer_job", "jobs", "research", "run_jobs"]
