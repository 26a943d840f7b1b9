"""What an array's type and shape tell the encoder."""

from typing import NamedTuple

from ._options import Settings

_WIDEST_RECORD = 32


class Hints(NamedTuple):
    """Named like the options, for which 0 is no hint."""

    item_size: int = 0


NO_HINTS = Hints()


def hints_for(item_size: int) -> Hints:
    return Hints(item_size) if 1 < item_size <= _WIDEST_RECORD else NO_HINTS


def with_hints(settings: Settings, hints: Hints) -> Settings:
    """A hint that the caller gave as an option stays."""
    return settings if hints is NO_HINTS else {**hints._asdict(), **settings}
