"""Widen a span to what its blocks need: a list whole, code with its lead-in, a question with its answer."""

from knowledge import Passage
from knowledge.blocks import BlockSpan
from pipeline.stages.units import Offsets, items_of, units_of


def complete_blocks(passage: Passage, offsets: Offsets, is_fact: bool) -> Offsets:
    """A fact takes only what it can't be understood without."""
    text, blocks, (start, end) = passage.text, passage.blocks, offsets
    touched = [place for place, block in enumerate(blocks) if block.start < end and start < block.end]
    first, last = touched[0], touched[-1]
    is_lead_in = False
    while last + 1 < len(blocks) and end >= blocks[last].end and blocks[last + 1].kind != "row":
        announces, following = text[:end].endswith((":", "：")), blocks[last + 1].kind
        if not (announces or following == "code" or (following == "list" and not is_fact)):
            break
        last, end, is_lead_in = last + 1, blocks[last + 1].end, True
    for block in (blocks[first], blocks[last]):
        whole_start, whole_end = _whole(text, block, (start, end), is_fact and not is_lead_in)
        start, end = min(start, whole_start), max(end, whole_end)
    opens_structure = start == blocks[first].start and blocks[first].kind in ("list", "code")
    if opens_structure and first and blocks[first - 1].kind == "paragraph":
        start = max(unit for unit in units_of(passage) if unit[1] <= start)[0]
    return start, end


def _whole(text: str, block: BlockSpan, span: Offsets, is_fact: bool) -> Offsets:
    """The least of the block that may be quoted, once the span reaches into it."""
    if block.kind == "paragraph":
        return span
    if block.kind == "definition":
        has_term = span[0] <= block.start
        return (block.start, block.end) if has_term or not is_fact else span
    if block.kind != "list":
        return block.start, block.end
    items = [item for item in items_of(text, block) if item[0] < span[1] and span[0] < item[1]]
    are_steps = text[block.start : block.end].lstrip()[:1].isdigit()
    if is_fact:
        return span
    if are_steps or len(items) > 1 or span[0] < block.start:
        return block.start, block.end
    return items[0] if items else span
