"""Tiny random models, saved as a user's would be."""

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from pipeline.runtime.onnx import quantization

SIZES = {"vocab_size": 258, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
ENCODER = SIZES | {"intermediate_size": 64, "max_position_embeddings": 66, "initializer_range": 0.15}
DECODER = SIZES | {
    "max_position_embeddings": 96,
    "bos_token_id": 0,
    "eos_token_id": 0,
    "initializer_range": 0.15,
}
ARCHITECTURES = {
    "bert": ("BertForSequenceClassification", ENCODER | {"id2label": {0: "no", 1: "yes"}}),
    "roberta": ("RobertaForQuestionAnswering", ENCODER | {"type_vocab_size": 1}),
    "deberta": (
        "DebertaV2ForSequenceClassification",
        ENCODER
        | {"relative_attention": True, "position_buckets": 16, "pos_att_type": ["p2c", "c2p"]}
        | {"pooler_hidden_size": 32},
    ),
    "gpt2": ("GPT2LMHeadModel", DECODER),
    "llama": ("LlamaForCausalLM", DECODER | {"intermediate_size": 64, "num_key_value_heads": 1}),
    "mistral": (
        "MistralForCausalLM",
        DECODER | {"intermediate_size": 64, "num_key_value_heads": 1, "sliding_window": 8},
    ),
}


def byte_tokenizer():
    pieces = ["[CLS]", "[SEP]", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({piece: index for index, piece in enumerate(pieces)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(), decoders.ByteLevel()
    tokenizer.add_special_tokens(["[CLS]", "[SEP]"])
    tokenizer.post_processor = processors.TemplateProcessing(
        single="$A", pair="[CLS] $A [SEP] $B:1", special_tokens=[("[CLS]", 0), ("[SEP]", 1)]
    )
    tokenizer.enable_truncation(5)  # Published tokenizers often come with such a setting.
    return tokenizer


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a model of the given architecture."""
    root = tmp_path_factory.mktemp("models")

    def save(architecture):
        folder = root / architecture
        if not folder.exists():
            class_name, config = ARCHITECTURES[architecture]
            model_class = getattr(transformers, class_name)
            torch.manual_seed(0)
            model_class(model_class.config_class(**config)).save_pretrained(folder)
            byte_tokenizer().save(str(folder / "tokenizer.json"))
        return str(folder)

    return save


@pytest.fixture(scope="session")
def tiny_exports(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def runtime_settings(request, groundchat_home, tiny_exports, monkeypatch):
    monkeypatch.setenv("GROUNDCHAT_RUNTIME", "onnx")
    if not request.node.get_closest_marker("real_weights"):
        monkeypatch.setenv("GROUNDCHAT_CACHE", str(tiny_exports))
        monkeypatch.setattr(quantization, "SMALLEST_LINEAR_WEIGHT", 512)
        monkeypatch.setattr(quantization, "SMALLEST_EMBEDDING_TABLE", 512)


@pytest.fixture
def in_torch(monkeypatch):
    """Call a loader with the fp32 reference runtime in force."""

    def load(loader, *arguments):
        with monkeypatch.context() as patch:
            patch.setenv("GROUNDCHAT_RUNTIME", "torch")
            return loader(*arguments)

    return load
