"""Text on its way into the wiki, or out to a model."""

from ..pages import caller
from ..pages.settings import Settings
from .masking import mask_personal, mask_secrets


def masked(settings: Settings, text: str, is_path: bool = False) -> str:
    """The text without its secrets and, if the settings ask, its personal details. The caller is told."""
    text, secrets = mask_secrets(text)
    details: list[str] = []
    if settings.mask_personal and not is_path:
        text, details = mask_personal(text, settings.mask_names)
    if secrets or details:
        advice = " Secrets do not belong in the wiki." if secrets else ""
        caller.notify(f"Masked before saving: {', '.join(dict.fromkeys(secrets + details))}.{advice}")
    return text
