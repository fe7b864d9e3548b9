"""A reply, put together from those of a model's pieces that pass.

Nothing can be taken back once it is streamed, so pieces wait until it is sure that the reply will stand.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pipeline.answerers.passages import answers, trace_of
from pipeline.answerers.protocol import Stages
from pipeline.answerers.synthesis.pieces import Piece
from pipeline.answerers.synthesis.prompt import NO_ANSWER
from pipeline.answerers.synthesis.support import Support, overlap
from pipeline.conversation import Reply, Trace
from pipeline.stages.evidence import Span
from pipeline.stages.fixed_replies import fixed_reply
from pipeline.stages.language import ENGLISH, is_english
from pipeline.stages.markdown import blocks_within
from pipeline.stages.request import Request
from pipeline.stages.verifier.inputs import with_neighbours
from pipeline.stages.words import count_words

LEAST_WORDS = 3  # of a list item that is to stand without a lead-in

_VERDICT = re.compile(r"(yes|no)(?:\s*[,.!;:—–]\s*|$)", re.IGNORECASE)
_LEANS_ON_THE_LAST = re.compile(r"(He|She|They|It|His|Her|Their|Its|This|These|That|Those)\b")


@dataclass
class Composer:
    request: Request
    support: Support
    stages: Stages
    is_released: bool = False
    _text: str = ""
    _sent: int = 0  # characters of the text
    _sources: list[Span] = field(default_factory=list)
    _kept: list[Piece] = field(default_factory=list)
    _dropped: int = 0
    _follows_a_drop: bool = False
    _verdict: str = ""  # the model's opening "yes" or "no", until there is a source to check it by
    _lacks_verdict: bool = False
    _lead_in: Piece | None = None  # the model's, for the items that follow
    _shown_lead_in: str = ""
    _objection: str = ""  # to the whole reply

    def add(self, piece: Piece) -> None:
        if piece.text.upper().startswith(NO_ANSWER):
            self._objection = "" if self.is_released else "the model found no answer"
            return
        if self._objection or not (rest := self._without_verdict(piece)):
            return
        with self.stages.timed("verify"):
            self._check(rest)
        self.is_released |= not self._objection and self._is_enough()
        self._send()

    def finish(self) -> Reply | str:
        """The reply, or why there is none."""
        self.is_released |= bool(self._kept) and not (self._dropped or self._objection)
        if not self.is_released:
            unsupported = "too little of the model's reply was supported"
            return self._objection or (unsupported if self._dropped else "the model gave no answer")
        self._send()
        material, text, dropped = self.support.material, self._text, self._dropped + self._lacks_verdict
        trace = trace_of(self.request, material.evidence) if material.searches else Trace(self.request.query)
        if dropped:
            text += f"\n\n{fixed_reply('left_out', self.request.language)}"
            trace = replace(trace, verdict=f"{dropped} of {dropped + len(self._kept)} sentences left out")
        citations = tuple(dict.fromkeys(source.cite() for source in self._sources))
        return Reply(text, "generated", citations, trace=trace)

    def _without_verdict(self, piece: Piece) -> Piece | None:
        """An entailment model passes over a "Yes" before a true fact, so that is checked apart."""
        if not (self.stages.verifier and piece.kind != "code" and (word := _VERDICT.match(piece.text))):
            return piece
        if not (self._kept or self._dropped):
            self._verdict = word[1].lower()
        rest = piece.text[word.end() :]
        return replace(piece, text=rest[0].upper() + rest[1:]) if rest else None

    def _check(self, piece: Piece) -> None:
        if piece.kind == "lead-in" and not piece.marker:
            self._lead_in = piece
            return
        if piece.kind == "sentence" and not piece.marker and any(piece.text == k.text for k in self._kept):
            return  # small models go round in circles
        lead_in, sources = self._tie(piece)
        self._follows_a_drop = not sources and (self.stages.verifier is not None or piece.kind != "code")
        if self._follows_a_drop:
            self._dropped += 1
        else:
            self._keep(piece, lead_in, sources)
        if not piece.marker:
            self._lead_in = None

    def _tie(self, piece: Piece) -> tuple[str, Sequence[Span]]:
        """The lead-in that the piece must stand under, and its sources."""
        support, lead_in = self.support, self._lead_in.text if self._lead_in else ""
        if piece.kind == "unfinished" or (self._follows_a_drop and _LEANS_ON_THE_LAST.match(piece.text)):
            return "", []
        if piece.kind == "code":
            sources = support.of_code(piece.text)
            return lead_in if sources and lead_in and support.of_sentence(lead_in) else "", sources
        # "Damage from liquids" is true or false by what it stands under.
        if lead_in and (sources := support.of_sentence(f"{lead_in} {piece.text}")):
            return lead_in, sources
        if (lead_in and lead_in == self._shown_lead_in) or not (sources := support.of_sentence(piece.text)):
            return "", []
        first = sources[0]
        is_item = blocks_within(first.passage, first.offsets)[0].kind == "list"
        if is_item and (piece.marker or piece.text.rstrip(".") in first.text):
            return first.as_reply().rpartition("\n\n")[0], sources  # the source's own lead-in
        return "", [] if piece.marker and count_words(piece.text) < LEAST_WORDS else sources

    def _keep(self, piece: Piece, lead_in: str, sources: Sequence[Span]) -> None:
        last = self._kept[-1] if self._kept else None
        if last is None and self._verdict:
            self._check_verdict(sources[0])
        text = f"```\n{piece.text}\n```" if piece.kind == "code" else piece.marker + piece.text
        if last and last.line == piece.line:
            text = f" {piece.text}"
        elif lead_in and lead_in != self._shown_lead_in:
            text, self._shown_lead_in = f"\n\n{lead_in}\n\n{text}", lead_in
        elif last is None and not piece.marker and piece.kind != "code":
            text = f" {text}"
        else:
            text = f"\n{text}" if last and last.marker and piece.marker else f"\n\n{text}"
        if not (piece.marker or piece.kind == "code"):
            self._shown_lead_in = ""
        self._text = (self._text + text).lstrip()
        self._kept.append(piece)
        self._sources += sources

    def _check_verdict(self, source: Span) -> None:
        verifier, request = self.stages.verifier, self.request
        can_tell = request.intent == "polar" and request.language == ENGLISH and is_english(source.text)
        word = verifier.yes_or_no(request, with_neighbours(source)) if verifier and can_tell else ""
        if word == self._verdict:
            self._text = f"{word.capitalize()}."
        elif word:
            self._objection = "the source doesn't bear out the model's yes or no"
        else:
            self._lacks_verdict = True

    def _is_enough(self) -> bool:
        """Side facts are no reply where the sentence that gave the answer was dropped."""
        evidence = self.support.material.evidence
        if not self._kept or self._kept[-1].kind == "lead-in":
            return False
        if self.stages.verifier is None or not self.support.material.searches:
            return True
        rests_on_best = answers(evidence) and any(overlap(evidence.best, each) for each in self._sources)
        return rests_on_best or len(self._kept) > 2 * self._dropped + 1

    def _send(self) -> None:
        if self.is_released and self.stages.on_sentence and self._sent < len(self._text):
            new, self._sent = self._text[self._sent :], len(self._text)
            self.stages.on_sentence(new)
