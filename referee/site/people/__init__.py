"""Who may use a site: invitations by name, the roster, the staff, sign-up, and forgetting."""

from referee.site.people.league import host, require_league
from referee.site.people.links import Invited, invite, invite_staff, revoke

__all__ = ["Invited", "host", "invite", "invite_staff", "require_league", "revoke"]
