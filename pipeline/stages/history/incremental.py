"""The history stage: read a new message against the state that the conversation carries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tokenizers import Encoding

from knowledge.search.analysis import terms
from pipeline.conversation import Conversation, Turn
from pipeline.stages.fixed_replies import kind_of_reply
from pipeline.stages.history.carrying import Links, carry_subject, carry_words, is_short_or_points_back
from pipeline.stages.history.correction import correct
from pipeline.stages.history.tagging import CONVERSATIONAL, MESSAGE_TOKENS, TaggedMessage, Tagger
from pipeline.stages.history.word_memory import TEXT_TOKENS, WordMemory
from pipeline.stages.language import ENGLISH, language_of
from pipeline.stages.meaning import Meaning
from pipeline.stages.request import SMALL_TALK, Request

Arrays = Sequence[np.ndarray]


def without_fixed_reply(turn: Turn) -> Turn:
    return replace(turn, reply="") if kind_of_reply(turn.reply) else turn


def is_social(turn: Turn) -> bool:
    return turn.mode == "social" or kind_of_reply(turn.reply) in SMALL_TALK


def pad_tokens(encodings: Sequence[Encoding]) -> tuple[np.ndarray, np.ndarray]:
    """Token ids (B, T), and their mask."""
    lengths = np.array([len(encoding) for encoding in encodings])
    mask = np.arange(lengths.max()) < lengths[:, None]
    token_ids = np.zeros(mask.shape, dtype=np.int64)
    token_ids[mask] = [token for encoding in encodings for token in encoding.ids]
    return token_ids, mask


@dataclass(frozen=True)
class HistoryState:
    """What is kept of the turns about the sources. Small talk leaves it as it was."""

    arrays: Arrays  # the network's state
    memory: WordMemory = WordMemory()
    last_turn: Turn | None = None
    last_answered: Turn | None = None
    anchor: Turn | None = None  # the last turn with a subject of its own
    source_name: str = ""  # that the last turn kept to
    before: "HistoryState | None" = None  # the state before the last turn, which a correction goes back to
    turns_read: int = 0


@dataclass(frozen=True)
class _Step:
    """A turn, read against the state `before`."""

    message: TaggedMessage
    links: Links
    before: HistoryState
    after: HistoryState


@dataclass(frozen=True)
class IncrementalHistory:
    """Each turn is encoded once, against the state that the turn before left."""

    meaning: Meaning
    network: Callable[..., Arrays]
    tagger: Tagger
    first_state: Arrays

    def read(self, conversation: Conversation, message: str) -> Request:
        step = self._step(self._catch_up(conversation), Turn(message, ""), MESSAGE_TOKENS)
        return replace(_request(step), parts=self._parts(step))

    def _catch_up(self, conversation: Conversation) -> HistoryState:
        state: HistoryState = conversation.state or HistoryState(self.first_state)
        for turn in conversation.turns[state.turns_read :]:
            if not is_social(turn):
                step = self._step(state, without_fixed_reply(turn), TEXT_TOKENS)
                label = step.message.label
                state = state if label in CONVERSATIONAL and label != "more" else step.after
        conversation.state = state = replace(state, turns_read=len(conversation.turns))
        return state

    def _parts(self, step: _Step) -> tuple[Request, ...]:
        """Each question of a message that has several. A later one may lean on those before it."""
        questions = step.message.questions()
        if len(questions) < 2:
            return ()
        state, parts = step.before, []
        for question in questions:
            part = self._step(state, Turn(question, ""), MESSAGE_TOKENS)
            if part.message.label not in SMALL_TALK:
                state = part.after
                parts.append(_request(part))
        # A few words tell little of their language, and a source is seldom named twice.
        language, named = language_of(step.message.text), next(iter(step.message.words("source")), "")
        parts = [replace(part, language=language, source_name=part.source_name or named) for part in parts]
        return tuple(parts) if len(parts) > 1 else ()

    def _step(self, state: HistoryState, turn: Turn, message_tokens: int) -> _Step:
        step = self._encode(state, turn, message_tokens)
        subjects = step.message.words("subject")
        if step.message.label == "correction" and subjects and state.last_turn and state.before:
            corrected = correct(state.last_turn.message, subjects[0], self.meaning)
            return self._encode(state.before, replace(turn, message=corrected), message_tokens)
        return step

    def _encode(self, state: HistoryState, turn: Turn, message_tokens: int) -> _Step:
        inputs, memory = state.memory.advance(turn, self.meaning.tokenizer, message_tokens)
        token_ids, mask = pad_tokens(inputs.texts)
        vectors = self.meaning.embed(token_ids, mask)  # (3, T, E)
        message = self.tagger(inputs.message, inputs.texts[0], vectors[0, mask[0]])
        arrays = (vectors, mask, inputs.features, inputs.mention_positions(mask.shape[1]), inputs.replaced)
        outputs = self.network(*(array[None] for array in arrays), *state.arrays)
        (needs_history, same_topic), carry = (1 / (1 + np.exp(-logits[0])) for logits in outputs[:2])
        links = Links(needs_history, same_topic, carry)
        after = HistoryState(
            outputs[2:],
            memory,
            last_turn=turn,
            last_answered=turn if turn.reply else state.last_answered,
            anchor=turn if turn.citations or not is_short_or_points_back(message) else state.anchor,
            source_name=next(
                iter(message.words("source")), state.source_name if links.leans(message) else ""
            ),
            before=replace(state, before=None),
        )
        return _Step(message, links, state, after)


def _request(step: _Step) -> Request:
    message, state = step.message, step.before
    label = "question" if message.label == "correction" else message.label
    if label in CONVERSATIONAL:
        language = language_of(message.text, is_small_talk=True)
        previous = {"more": state.last_answered, "source": state.last_turn}.get(label)
        return Request(message.text, label, language=language, previous=previous)
    request = Request(
        message.text,
        label,
        message.fallback,
        language_of(message.text),
        source_name=step.after.source_name,
        without_source=message.without_source(),
        period=" ".join(message.words("period")),
        wants_new=bool(message.spans["novelty"]),
    )
    if request.language == ENGLISH:
        previous = state.last_turn if step.links.leans(message) else None
        request = carry_words(request, state.memory.words, state.arrays[3][0], step.links, previous)
    else:
        request = carry_subject(request, message, state.anchor)
    return _with_subjects(request, message.words("subject"))


def _with_subjects(request: Request, named: Sequence[str]) -> Request:
    if request.intent in ("question", "polar", "remark") and request.fallback in (None, *CONVERSATIONAL):
        return request
    # A subject without search terms, such as "it", stands for the earlier words.
    subjects = tuple(each if terms(each) else " ".join(request.context_words) for each in named)
    is_lost = not all(subjects) or (request.intent == "topic" and (len(subjects) != 1 or request.previous))
    if is_lost:
        return replace(request, intent=request.intent if request.intent == "comparison" else "question")
    return replace(request, subjects=subjects)
