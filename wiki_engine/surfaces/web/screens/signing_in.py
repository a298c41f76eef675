"""Signing in with a token, and signing out. The browser keeps a ticket, never the token."""

from starlette.responses import Response

from .. import urls
from ..frame import Visit
from ..guard import BASIC, NO_TOKEN


def sign_in(visit: Visit) -> Response:
    if not visit.site.access.tokens:
        return visit.redirect("/")
    if visit.request.method == "POST":
        return _check_token(visit)
    onward = urls.local(visit.asked("back"))
    if not visit.asked("basic"):
        return visit.show("sign_in", onward=onward)
    if visit.known:
        return visit.redirect(onward)
    # Only on request, since the challenge makes a browser cover the page with a prompt of its own.
    response = visit.show("sign_in", NO_TOKEN.status, onward=onward)
    response.headers["www-authenticate"] = BASIC
    return response


def _check_token(visit: Visit) -> Response:
    typed = visit.posted("secret").strip()
    # People paste the whole of NAME:SECRET:person as often as the secret alone.
    secret = next(filter(visit.site.access.holder, typed.split(":", 5)), None)
    if secret is None:
        return visit.show("sign_in", NO_TOKEN.status, onward=visit.back, is_wrong=True)
    visit.site.sign_ins.take(visit.cookie("sign-in"))
    response = visit.redirect(visit.back)
    visit.set_cookie(response, "sign-in", visit.site.sign_ins.issue(secret))
    return response


def sign_out(visit: Visit) -> Response:
    visit.site.sign_ins.take(visit.cookie("sign-in"))
    response = visit.redirect("/sign-in")
    visit.set_cookie(response, "sign-in", "", seconds=0)
    return response
