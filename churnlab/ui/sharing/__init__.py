"""Sharing the dashboard with other computers, behind Streamlit's OpenID Connect sign-in.

To share, `churnlab app` runs the application in `server`. Its `guard` stands before every route,
reads who is signed in with `sign_ins`, and admits those whom the `settings` list. Everyone else
gets one of the `refusal_pages`.

Any other server has no guard, so `local_only` keeps its pages from other computers.
`lookups` keeps both kinds from asking the internet for their own address.
"""

from churnlab.ui.sharing.mode import is_shared

__all__ = ["is_shared"]
