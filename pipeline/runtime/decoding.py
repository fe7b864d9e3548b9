"""The one decoding loop: greedy, sampling and beam search over any model's step function.

Shapes: T counts the tokens of one row in one step, and V the tokens that the row may produce.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np

from pipeline.runtime.drafting import Drafter

Tokens = Sequence[int]
Bans = Callable[[list[int]], Tokens]  # the tokens that may not follow a reply so far


class StepModel(Protocol):
    """What the loop needs of a model. The state is the model's own, and is never used again once passed."""

    @property
    def max_tokens(self) -> int:
        """The limit on prompt plus reply."""

    @property
    def end_token(self) -> int: ...

    def start(
        self, prompts: Sequence[Tokens], vocabularies: Sequence[np.ndarray | None]
    ) -> tuple[Any, Tokens]:
        """The state of these rows, and the first token to feed each of them.

        That token is the prompt's last for a decoder-only model, and the start token for an encoder-decoder.
        A row's vocabulary lists the token ids that its logits stand for; None means all of them.
        """

    def step(self, state: Any, tokens: Sequence[Tokens]) -> tuple[Sequence[np.ndarray], Any]:
        """Feed each row its tokens. Returns the logits after each token, (T, V) a row, and the new state.

        T is always 1 unless the model is `Rewindable`.
        """

    def select(self, state: Any, rows: Sequence[int]) -> Any:
        """The state of just these rows, in this order. Beam search repeats rows."""


@runtime_checkable
class Rewindable(Protocol):
    """A model that can read several tokens in a step and take some back, as drafting needs."""

    def rewind(self, state: Any, counts: Sequence[int]) -> Any:
        """The state without each row's last `count` tokens."""


@dataclass(frozen=True)
class DecodingOptions:
    max_new_tokens: int = 48
    min_new_tokens: int = 0
    temperature: float = 0.0  # 0 is greedy.
    top_k: int = 0  # 0 keeps every token.
    top_p: float = 1.0
    seed: int = 0
    beam_width: int = 1
    length_penalty: float = 1.0  # Beams compete on log-probability / length ** length_penalty.
    # The two loop guards see new tokens only. Counting the prompt would punish copying the evidence.
    no_repeat_ngram_size: int = 0
    repetition_penalty: float = 1.0
    stop_tokens: tuple[int, ...] = ()  # These end a reply as the model's end token does.
    max_draft_tokens: int = 28

    def __post_init__(self) -> None:
        if self.beam_width < 1 or self.temperature < 0 or self.repetition_penalty <= 0:
            raise ValueError("beam_width and repetition_penalty must be positive, and temperature 0 or more")
        if self.beam_width > 1 and self.temperature > 0:
            raise ValueError("Choose beam search or sampling, not both")


@dataclass(frozen=True)
class Decoded:
    tokens: list[int]  # With the forced prefix, without the end token.
    log_probability: float  # Of those tokens and the end token, among the allowed tokens, before any guard.
    ended: bool  # False if a limit cut the reply short.


@dataclass(frozen=True)
class _Hypothesis:
    search: "_Search"
    tokens: list[int] = field(default_factory=list)
    log_probability: float = 0.0
    ended: bool = False

    @property
    def is_finished(self) -> bool:
        return self.ended or len(self.tokens) >= self.search.room

    @property
    def score(self) -> float:
        return (
            self.log_probability / max(len(self.tokens) + self.ended, 1) ** self.search.options.length_penalty
        )


@dataclass(frozen=True)
class _Continuation:
    """A hypothesis that goes on, with the row of the state that it continues."""

    hypothesis: _Hypothesis
    row: int
    rejected_draft_tokens: int = 0


def decode(
    model: StepModel,
    prompts: Sequence[Tokens],
    options: DecodingOptions,
    draft_sources: Sequence[Sequence[Tokens]] | None = None,
    *,
    allowed_tokens: Sequence[Collection[int] | None] | None = None,
    prefixes: Sequence[Tokens] | None = None,
    bans: Sequence[Bans] | None = None,
) -> list[Decoded]:
    """Continue each prompt. A prompt's result doesn't depend on the others.

    The last four arguments have an entry per prompt. `draft_sources` are token sequences that the reply is
    likely to copy; they change only the speed. `allowed_tokens` restricts the reply's vocabulary, to which
    the end tokens and the prefix are added. `prefixes` are what the replies must start with.
    `bans` may name only tokens of that vocabulary.
    """
    searches = [
        _Search(
            model,
            prompt,
            options,
            draft_sources=draft_sources[index] if draft_sources else (),
            allowed_tokens=allowed_tokens[index] if allowed_tokens else None,
            prefix=prefixes[index] if prefixes else (),
            bans=bans[index] if bans else None,
        )
        for index, prompt in enumerate(prompts)
    ]
    live = [_Hypothesis(search) for search in searches if search.room > 0]
    if live:
        state, last_tokens = model.start(
            [each.search.prompt for each in live], [each.search.vocabulary for each in live]
        )
    while live:
        drafts = [each.search.draft(each) if isinstance(model, Rewindable) else [] for each in live]
        logits, state = model.step(
            state, [[last, *draft] for last, draft in zip(last_tokens, drafts, strict=True)]
        )

        rows_by_search: dict[_Search, list[int]] = {}
        for row, hypothesis in enumerate(live):
            rows_by_search.setdefault(hypothesis.search, []).append(row)
        continuations: list[_Continuation] = []
        for search, rows in rows_by_search.items():
            if options.beam_width > 1:
                continuations += search.advance_beam({row: (live[row], logits[row][0]) for row in rows})
            else:
                continuations += search.advance(rows[0], live[rows[0]], drafts[rows[0]], logits[rows[0]])

        kept_rows = [each.row for each in continuations]
        if kept_rows and kept_rows != list(range(len(live))):
            state = model.select(state, kept_rows)
        rejected = [each.rejected_draft_tokens for each in continuations]
        if any(rejected) and isinstance(model, Rewindable):
            state = model.rewind(state, rejected)
        live = [each.hypothesis for each in continuations]
        last_tokens = [each.tokens[-1] for each in live]
    return [search.result() for search in searches]


def forced_loss(model: StepModel, prompt: Tokens, reply: Tokens) -> tuple[float, int]:
    """The summed cross-entropy of the reply and its end token, and the number of tokens that it is over."""
    target = [*reply, model.end_token]
    (decoded,) = decode(model, [prompt], DecodingOptions(max_new_tokens=len(target)), prefixes=[target])
    return -decoded.log_probability, len(decoded.tokens)


class _Search:
    """The rules for continuing one prompt, and the replies finished so far."""

    def __init__(
        self,
        model: StepModel,
        prompt: Tokens,
        options: DecodingOptions,
        *,
        draft_sources: Sequence[Tokens],
        allowed_tokens: Collection[int] | None,
        prefix: Tokens,
        bans: Bans | None,
    ) -> None:
        if not 0 < len(prompt) <= model.max_tokens:
            raise ValueError(f"A prompt needs 1 to {model.max_tokens} tokens, not {len(prompt)}")
        self.prompt, self.options, self.prefix, self.bans = prompt, options, list(prefix), bans
        self.room = min(options.max_new_tokens, model.max_tokens - len(prompt))
        self.end_tokens = [model.end_token, *options.stop_tokens]
        self.vocabulary = None
        if allowed_tokens is not None:
            self.vocabulary = np.unique(
                np.array([*allowed_tokens, *self.end_tokens, *prefix], dtype=np.int64)
            )
        self.drafter = Drafter(draft_sources)
        self.finished: list[_Hypothesis] = []
        # Seeded by the prompt and not by its place, so that a row samples alike in any batch.
        self.random = np.random.default_rng([options.seed, *prompt]) if options.temperature else None

    def draft(self, hypothesis: _Hypothesis) -> list[int]:
        """Tokens to check in the coming step: what is left of the prefix, then a guess from the sources."""
        if self.options.beam_width > 1:
            return []
        forced = self.prefix[len(hypothesis.tokens) :]
        guess = self.drafter.guess(hypothesis.tokens + forced, self.options.max_draft_tokens)
        return (forced + guess)[: self.room - len(hypothesis.tokens) - 1]

    def advance(
        self, row: int, hypothesis: _Hypothesis, draft: Tokens, logits: np.ndarray
    ) -> list[_Continuation]:
        """Choose tokens from logits (T, V) for as long as the draft foresaw them, and then one more."""
        for accepted, next_logits in enumerate(logits):
            scores = self._apply_rules(hypothesis.tokens, next_logits)
            column = self._choose(scores)
            hypothesis = self._extend(hypothesis, column, _log_softmax(next_logits))
            if hypothesis.is_finished:
                self.finished.append(hypothesis)
                break
            if accepted == len(draft) or hypothesis.tokens[-1] != draft[accepted]:
                return [_Continuation(hypothesis, row, rejected_draft_tokens=len(draft) - accepted)]
        return []

    def advance_beam(self, beam: dict[int, tuple[_Hypothesis, np.ndarray]]) -> list[_Continuation]:
        """Keep the best extensions of the beam, given as {row: (hypothesis, logits (V,))}.

        A finished reply keeps its place, so the beam narrows until every place is finished.
        """
        places = self.options.beam_width - len(self.finished)
        candidates: list[tuple[float, _Continuation]] = []
        for row, (hypothesis, logits) in beam.items():
            log_probabilities = _log_softmax(logits)
            scores = _log_softmax(self._apply_rules(hypothesis.tokens, logits))
            for column in _best_columns(scores, places):
                extended = self._extend(hypothesis, column, log_probabilities)
                # The guards may lower a token's rank, but a ban mustn't raise the rank of the others.
                rank = hypothesis.log_probability + min(scores[column], log_probabilities[column])
                candidates.append((rank, _Continuation(extended, row)))
        best = [each for _, each in sorted(candidates, key=lambda candidate: -candidate[0])[:places]]
        self.finished += [each.hypothesis for each in best if each.hypothesis.is_finished]
        return [each for each in best if not each.hypothesis.is_finished]

    def result(self) -> Decoded:
        best = max(self.finished, key=lambda each: (each.ended, each.score), default=_Hypothesis(self))
        return Decoded(best.tokens, best.log_probability, best.ended)

    def _columns(self, tokens: Tokens) -> np.ndarray:
        ids = np.array(tokens, dtype=np.int64)
        return ids if self.vocabulary is None else np.searchsorted(self.vocabulary, ids)

    def _extend(self, hypothesis: _Hypothesis, column: int, log_probabilities: np.ndarray) -> _Hypothesis:
        token = int(column if self.vocabulary is None else self.vocabulary[column])
        total = hypothesis.log_probability + float(log_probabilities[column])
        if token in self.end_tokens and len(hypothesis.tokens) >= len(self.prefix):
            return replace(hypothesis, log_probability=total, ended=True)
        return replace(hypothesis, log_probability=total, tokens=[*hypothesis.tokens, token])

    def _apply_rules(self, reply: list[int], logits: np.ndarray) -> np.ndarray:
        """Scores (V,) for the token after `reply`: the logits, less what the options forbid or penalise."""
        if len(reply) < len(self.prefix):
            return self._force(self.prefix[len(reply)], logits)
        scores = logits.copy()
        if self.options.repetition_penalty != 1:
            # Odds are divided by the penalty. Scaling logits would depend on their arbitrary offset.
            scores[self._columns(reply)] -= np.log(self.options.repetition_penalty)
        if self.options.no_repeat_ngram_size:
            scores[self._columns(_repeating_tokens(reply, self.options.no_repeat_ngram_size))] = -np.inf
        if self.bans:
            scores[self._columns(self.bans(reply))] = -np.inf
        if len(reply) < self.options.min_new_tokens:
            scores[self._columns(self.end_tokens)] = -np.inf
        return scores if scores.max() > -np.inf else self._force(self.end_tokens[0], logits)

    def _force(self, token: int, logits: np.ndarray) -> np.ndarray:
        scores = np.full_like(logits, -np.inf)
        scores[self._columns([token])] = 0
        return scores

    def _choose(self, scores: np.ndarray) -> int:
        if self.random is None:
            return int(scores.argmax())
        columns = _best_columns(scores, self.options.top_k or len(scores))
        cumulative = np.exp(_log_softmax(scores[columns] / self.options.temperature)).cumsum()
        nucleus = cumulative[: np.searchsorted(cumulative, self.options.top_p) + 1]
        return int(columns[np.searchsorted(nucleus, self.random.random() * nucleus[-1])])


def _repeating_tokens(reply: list[int], size: int) -> list[int]:
    """The tokens that would complete an n-gram which the reply already holds."""
    stem = reply[len(reply) - size + 1 :]
    starts = range(len(reply) - size + 1)
    return [reply[start + size - 1] for start in starts if reply[start : start + size - 1] == stem]


def _best_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """The columns of the `count` highest scores that aren't banned, best first."""
    columns = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
    columns = columns[np.lexsort((columns, -scores[columns]))]
    return columns[scores[columns] > -np.inf]


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max()
    return shifted - np.log(np.exp(shifted).sum())
