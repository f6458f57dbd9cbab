"""The pages for those who may not enter. They are whole in themselves, and load nothing."""

from html import escape

from starlette.responses import HTMLResponse

from churnlab import DASHBOARD

_STYLE = """
:root { color-scheme: light dark; }
body {
  margin: 0; min-height: 100vh; display: grid; place-items: center; font: 16px/1.5 sans-serif;
  background: light-dark(#F3F6F9, #141B23); color: light-dark(#1C2733, #E8EDF2);
}
main {
  max-width: 26rem; margin: 1rem; padding: 2.5rem; border-radius: 8px; overflow-wrap: anywhere;
  background: light-dark(#FFFFFF, #1F2A36); border: 1px solid light-dark(#DCE3EA, #34424F);
}
svg { height: 32px; }
h1 { margin: 1.5rem 0 0.5rem; font-size: 23px; }
p { margin: 0; color: light-dark(#5B6B7B, #A3B3C2); }
a {
  display: inline-block; margin-top: 1.5rem; padding: 0.5rem 1.25rem; border-radius: 8px;
  background: #0B63A5; color: #FFFFFF; text-decoration: none;
}
"""
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
}
_OTHER_ACCOUNT = "Sign out and try another account"


def sign_in_first(sign_in_url: str) -> HTMLResponse:
    """The page for someone who is not signed in."""
    return _page(
        401,
        "Sign in to continue",
        "This dashboard is open only to the people on its list.",
        _link("Sign in", sign_in_url),
    )


def not_on_the_list(email: str, sign_out_url: str) -> HTMLResponse:
    """The page for someone who is signed in with an address that is not listed."""
    return _page(
        403,
        "You are not on the list",
        f"You are signed in as {email}. Ask the person who runs this dashboard to add you.",
        _link(_OTHER_ACCOUNT, sign_out_url),
    )


def no_verified_address(sign_out_url: str) -> HTMLResponse:
    """The page for someone whose provider gave no e-mail address, or an unverified one."""
    return _page(
        403,
        "Your e-mail address is not verified",
        "This dashboard admits people by their e-mail address, and your account has no verified "
        "one. Verify it with your sign-in provider, and then sign in again.",
        _link(_OTHER_ACCOUNT, sign_out_url),
    )


def provider_unreachable(sign_in_url: str) -> HTMLResponse:
    """The page for a sign-in that could not begin."""
    return _page(
        502,
        "The sign-in provider does not answer",
        "If this goes on, ask the person who runs this dashboard to check server_metadata_url in "
        "its secrets file.",
        _link("Try again", sign_in_url),
    )


def not_set_up() -> HTMLResponse:
    """The page for everyone while the settings are broken. The details are not for strangers."""
    return _page(
        503,
        "This dashboard is closed for now",
        "Its sign-in settings need mending. The person who runs it will find the details in the "
        "terminal where it was started.",
    )


def _link(label: str, url: str) -> str:
    return f'<a href="{escape(url)}">{escape(label)}</a>'


def _page(status: int, title: str, text: str, link_html: str = "") -> HTMLResponse:
    logo = (DASHBOARD / "assets" / "logo.svg").read_text(encoding="utf-8")
    html = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{escape(title)} · churnlab</title>
<style>{_STYLE}</style>
<main>{logo}<h1>{escape(title)}</h1><p>{escape(text)}</p>{link_html}</main>
</html>"""
    return HTMLResponse(html, status, _HEADERS)
