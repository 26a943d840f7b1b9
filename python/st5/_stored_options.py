"""The options that an array's metadata keeps."""

from typing import Any, cast

from ._options import FormatOptions, new_context, settle, try_out


def checked(options: dict[str, Any]) -> FormatOptions:
    """Refuses a bad option now, before it is stored. The result is plain JSON."""
    settings = settle(options, FormatOptions, {})
    try_out(new_context({**settings, "device": "host"}))
    return cast(
        FormatOptions,
        {
            name: options[name] if isinstance(options[name], str) else int(options[name])
            for name in sorted(settings)
        },
    )
