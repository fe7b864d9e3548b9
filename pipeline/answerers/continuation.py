"""Follow a list or a piece of code that a passage's end has cut."""

from collections.abc import Callable
from dataclasses import replace

from knowledge import Passage
from pipeline.stages.evidence import Span
from pipeline.stages.markdown import blocks_within
from pipeline.stages.units import items_of

_STRUCTURED = ("list", "code")


def with_continuation(span: Span, surroundings: Callable[[Passage], list[Passage]]) -> Span:
    """The span, from the start of its list to the end, in whichever passages those lie."""
    passage, (start, end) = span.passage, span.offsets
    is_cut_before = start <= passage.blocks[0].start and _is_whole(span)
    is_cut_after = end >= passage.blocks[-1].end and (_is_whole(span) or span.text.endswith(":"))
    neighbours = surroundings(passage) if is_cut_before or is_cut_after else []
    if passage not in neighbours:
        return span
    place, parts = neighbours.index(passage), [span]
    for earlier in reversed(neighbours[:place]) if is_cut_before else ():
        if not _goes_on(earlier, parts[0].passage):
            break
        parts.insert(0, Span(earlier, earlier.blocks[-1][1:3]))
        if len(earlier.blocks) > 1:
            break
    for later in neighbours[place + 1 :] if is_cut_after else ():
        if not _goes_on(parts[-1].passage, later):
            break
        parts.append(Span(later, later.blocks[0][1:3]))
        if len(later.blocks) > 1:
            break
    return replace(span, passage=parts[0].passage, offsets=parts[0].offsets, rest=tuple(parts[1:]))


def _is_whole(span: Span) -> bool:
    """Whether it takes all that its passage has of a list or of code, rather than picking an item."""
    start, end = span.offsets
    return any(
        start <= block.start
        and block.end <= end
        and (block.kind == "code" or len(items_of(span.passage.text, block)) > 1)
        for block in blocks_within(span.passage, span.offsets)
        if block.kind in _STRUCTURED
    )


def _goes_on(earlier: Passage, later: Passage) -> bool:
    block = later.blocks[0]
    if later.heading != earlier.heading or block.kind not in _STRUCTURED:
        return False
    # A page's end, or a cut in plain text, leaves no mark, so there the same kind of block must do.
    is_unmarked = not later.layout or later.location != earlier.location and later.first_line is None
    is_same_kind = is_unmarked and block.kind == earlier.blocks[-1].kind
    return block.continues or is_same_kind or earlier.text.endswith(":")
