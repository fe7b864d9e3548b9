"""Guess how a reply goes on, from the texts that it is likely to copy.

A step costs little more for ten tokens than for one, since reading the weights takes most of its time.
So the decoding loop feeds a guess along with the last token, and keeps as much as the model agrees with.
"""

from collections.abc import Sequence

# After a match this long the reply is copying, and a long guess will probably hold. Else it is kept short.
SURE_MATCH = 3
SHORT_GUESS = 10


class Drafter:
    def __init__(self, sources: Sequence[Sequence[int]]) -> None:
        self._sources = [list(source) for source in sources]

    def guess(self, reply: Sequence[int], limit: int) -> list[int]:
        """What follows the longest ending of `reply` found in a source. Earlier sources win ties."""
        if not reply:
            return self._sources[0][: min(limit, SHORT_GUESS)] if self._sources else []
        best_length, best_guess = 0, []
        for source in self._sources:
            for end in range(1, len(source)):
                length = 0
                while length < min(end, len(reply)) and source[end - 1 - length] == reply[-1 - length]:
                    length += 1
                if length > best_length:
                    best_length, best_guess = length, source[end : end + limit]
        return best_guess if best_length >= SURE_MATCH else best_guess[:SHORT_GUESS]
