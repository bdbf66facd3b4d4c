"""Patterns of segments between slashes: `*` is one segment, `**` is any number, and all else is literal."""

from collections.abc import Callable


def method_matches_pattern(method: str, pattern: str) -> bool:
    return _fits(method, pattern, lambda segment: True)


def pattern_is_subset(child: str, parent: str) -> bool:
    """True only if `parent` matches every method that `child` does."""
    return _fits(child, parent, lambda segment: segment != "**")


def _fits(text: str, pattern: str, star_takes: Callable[[str], bool]) -> bool:
    """Follows every way of matching at once, so no pattern takes more than the product of the two lengths."""
    segments = _segments(text)
    reached = {0}
    for part in _segments(pattern):
        if part == "**":
            reached = set(range(min(reached), len(segments) + 1))
        else:
            takes = star_takes if part == "*" else part.__eq__
            reached = {at + 1 for at in reached if at < len(segments) and takes(segments[at])}
        if not reached:
            return False
    return len(segments) in reached


def _segments(text: str) -> list[str]:
    return text.split("/") if text else []
