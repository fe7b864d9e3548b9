"""Wrap transformers' own modules for export: one unpadded sequence a run, with fused attention.

Shapes: T tokens in this run, S slots in the cache, H hidden size, A heads, D head size, V vocabulary.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface, Conv1D

from pipeline.runtime.exportable import FULL_OUTPUT_GRAPH, MAIN_GRAPH, Exportable
from pipeline.runtime.hub import Task, load_tokenizer, position_limit, read_config
from pipeline.runtime.onnx.sample_texts import QUESTIONS_AND_PASSAGES
from pipeline.runtime.torch.backend import encoder_logits
from pipeline.runtime.torch.models import load_torch_model

FUSED_ATTENTION = "onnx_runtime_fused"


def build_encoder(name: str, task: Task) -> Exportable:
    model = load_torch_model(name, task)
    tokenizer = load_tokenizer(name)
    tokenizer.enable_truncation(position_limit(read_config(name)))
    examples = [
        {"token_ids": torch.tensor([encoding.ids]), "type_ids": torch.tensor([encoding.type_ids])}
        for encoding in tokenizer.encode_batch(QUESTIONS_AND_PASSAGES)
    ]
    graph = EncoderGraph(model)
    expected = graph(**examples[0])
    _fuse_attention(model)
    _simplify_shapes(model)
    if task == "classification":
        _finish_first_token_only(model)
    _require_close(graph(**examples[0]), expected)
    return Exportable(graph, examples[0], dict.fromkeys(examples[0], {1: "tokens"}), examples[1:])


class EncoderGraph(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, token_ids: Tensor, type_ids: Tensor) -> Tensor:
        return encoder_logits(self.model, token_ids, type_ids)[0]


def _finish_first_token_only(model: Any) -> None:
    """These classifiers read only the first token, so the others can go after the last attention."""
    if model.config.model_type in {"bert", "roberta", "xlm-roberta", "deberta-v2", "electra"}:
        after_last_attention = model.base_model.encoder.layer[-1].attention.output
        after_last_attention.register_forward_pre_hook(
            lambda _, inputs: tuple(each[:, :1] for each in inputs)
        )


def build_language_model(name: str) -> dict[str, Exportable]:
    """The step with its restricted output layer, and the full output layer, loaded only if needed."""
    model = load_torch_model(name, "generation")
    tokenizer, limit = load_tokenizer(name), position_limit(read_config(name))
    texts = [f"{passage}\nQ: {question}\nA: {passage}" for question, passage in QUESTIONS_AND_PASSAGES]
    prompts = [torch.tensor([each.ids[: min(limit, 64)]]) for each in tokenizer.encode_batch(texts)]  # (1, T)
    # No reply is predicted from the first position, whose activations are unlike all others.
    hidden = torch.cat([model.base_model(each).last_hidden_state[0, 1:] for each in prompts])  # (tokens, H)
    expected = model(prompts[0]).logits[0].log_softmax(dim=-1)

    step = StepGraph(model, CentredOutputLayer(model.get_output_embeddings(), hidden))
    _fuse_attention(model)
    _simplify_shapes(model)
    examples = [_step_example(model.config, prompt) for prompt in prompts]
    _require_close(step.output_layer(step(*examples[0].values())[1]).log_softmax(dim=-1), expected)
    axes = {name: {2: "slots"} for name in examples[0] if name.startswith("cache")}
    axes |= {"token_ids": {1: "tokens"}, "positions": {1: "tokens"}, "scored": {0: "scored"}}
    axes |= {"vocabulary": {0: "vocabulary"}}
    return {
        MAIN_GRAPH: Exportable(step, examples[0], axes, examples[1:]),
        FULL_OUTPUT_GRAPH: Exportable(step.output_layer, {"hidden": hidden[::8]}, {"hidden": {0: "scored"}}),
    }


def _step_example(config: Any, token_ids: Tensor) -> dict[str, Tensor]:
    length = token_ids.shape[1]
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    head_size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    empty = torch.zeros(1, heads, length, head_size)
    return {
        "token_ids": token_ids,
        "positions": torch.arange(length)[None],
        "scored": torch.arange(length),
        "vocabulary": token_ids[0],
        **{f"cache_{index}": empty for index in range(2 * config.num_hidden_layers)},
    }


class CentredOutputLayer(nn.Module):
    """The output layer, rearranged to give the same probabilities from numbers that survive 8 bits.

    A few channels of GPT-2's last hidden state are hundreds of times the rest, and would use up the whole
    8-bit range. Most of that is constant, so it moves into the bias; the remainder is shared between the
    inputs and the weights. The weights lose their mean row, which adds the same to every logit.
    """

    def __init__(self, layer: nn.Linear, hidden: Tensor) -> None:
        super().__init__()
        weight = layer.weight - layer.weight.mean(dim=0)  # (V, H)
        self.centre = nn.Buffer(hidden.mean(dim=0))
        self.spread = nn.Buffer(((hidden.std(dim=0) + 1e-6) / (weight.std(dim=0) + 1e-6)).sqrt())
        self.weight = nn.Buffer(weight * self.spread)
        self.bias = nn.Buffer(weight @ self.centre + (0 if layer.bias is None else layer.bias))

    def forward(self, hidden: Tensor, vocabulary: Tensor | None = None) -> Tensor:
        hidden = (hidden - self.centre) / self.spread
        if vocabulary is None:
            return nn.functional.linear(hidden, self.weight, self.bias)
        return nn.functional.linear(hidden, self.weight[vocabulary], self.bias[vocabulary])


@dataclass
class _KeyValueCache:
    """Travels through the model's keyword arguments to each attention call, in layer order."""

    past: Sequence[Tensor]  # Keys and values by turns, each (1, A, S, D).
    last_position: Tensor
    present: list[Tensor] = field(default_factory=list)


class StepGraph(nn.Module):
    def __init__(self, model: Any, output_layer: CentredOutputLayer) -> None:
        super().__init__()
        self.body, self.output_layer = model.base_model, output_layer

    def forward(
        self, token_ids: Tensor, positions: Tensor, scored: Tensor, vocabulary: Tensor, *past: Tensor
    ) -> tuple[Tensor, ...]:
        """Logits over `vocabulary` and hidden states, for the tokens at `scored`; then the updated cache."""
        cache = _KeyValueCache(past, positions[:, -1].int())
        output = self.body(input_ids=token_ids, position_ids=positions, use_cache=False, fused_cache=cache)
        hidden = output.last_hidden_state[0][scored]
        return self.output_layer(hidden, vocabulary), hidden, *cache.present


def _simplify_shapes(model: Any) -> None:
    """Spare the graph some hundreds of operators that only work out sizes which we know."""
    for module in model.modules():
        if isinstance(module, Conv1D):  # GPT-2's linear layer.
            module.forward = partial(_apply_linear, module)  # type: ignore[method-assign]


def _apply_linear(layer: Conv1D, inputs: Tensor) -> Tensor:
    return inputs @ layer.weight + layer.bias


def _fuse_attention(model: Any) -> None:
    if model.is_backend_compatible():  # DeBERTa has an attention of its own, which is traced as it is.
        AttentionInterface.register(FUSED_ATTENTION, _fused_attention)
        model.set_attn_implementation(FUSED_ATTENTION)


def _fused_attention(
    module: nn.Module,
    query: Tensor,  # (1, A, T, D), as are key and value
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    fused_cache: _KeyValueCache | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    if attention_mask is not None or options.get("sliding_window") or options.get("softcap"):
        raise NotImplementedError("its attention has a mask, a sliding window or a soft cap")
    heads, key_heads, head_size = int(query.shape[1]), int(key.shape[1]), int(query.shape[3])
    sizes = (heads, key_heads, head_size, scaling or head_size**-0.5)
    inputs = [
        each.transpose(1, 2).reshape(1, -1, int(each.shape[1]) * head_size) for each in (query, key, value)
    ]
    if fused_cache is None:
        return _Attention.apply(sizes, *inputs).reshape(1, -1, heads, head_size), None
    past = fused_cache.past[len(fused_cache.present) :][:2]
    length = fused_cache.last_position[0] + 1
    output, *present = _Attention.apply(sizes, *inputs, *past, fused_cache.last_position, length)
    fused_cache.present += present
    return output.reshape(1, -1, heads, head_size), None


class _Attention(torch.autograd.Function):
    """Exports as one ONNX Runtime operator: bidirectional without a cache, causal with one."""

    @staticmethod
    def forward(_: Any, sizes: tuple[int, int, int, float], *inputs: Tensor) -> Any:
        """What the operator computes while the cache is empty, as it is in a trace."""
        _, _, head_size, scale = sizes
        query, key, value = (each.unflatten(2, (-1, head_size)).transpose(1, 2) for each in inputs[:3])
        output = nn.functional.scaled_dot_product_attention(
            query, key, value, is_causal=len(inputs) > 3, scale=scale, enable_gqa=True
        )
        output = output.transpose(1, 2).flatten(2)
        return (output, key.clone(), value.clone()) if len(inputs) > 3 else output

    @staticmethod
    def symbolic(graph: Any, sizes: tuple[int, int, int, float], *inputs: Any) -> Any:
        heads, key_heads, head_size, scale = sizes
        output_type = inputs[0].type().with_sizes([1, None, heads * head_size])
        if len(inputs) == 3:
            output = graph.op("com.microsoft::MultiHeadAttention", *inputs, num_heads_i=heads, scale_f=scale)
            return output.setType(output_type)
        output, key, value = graph.op(
            "com.microsoft::GroupQueryAttention",
            *inputs,
            num_heads_i=heads,
            kv_num_heads_i=key_heads,
            scale_f=scale,
            outputs=3,
        )
        return output.setType(output_type), key.setType(inputs[3].type()), value.setType(inputs[4].type())


def _require_close(rearranged: Tensor, original: Tensor) -> None:
    if not np.allclose(rearranged, original, atol=0.01):
        raise NotImplementedError("it has a step that the exported graph would leave out")
