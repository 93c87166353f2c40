"""Sentence embeddings from an ONNX model, which comes from a folder or from the Hugging Face hub."""

import logging
import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import Any

from smartcrawler.errors import SmartCrawlerError
from smartcrawler.pages.words import is_english
from smartcrawler.topic.keyword import Keyword
from smartcrawler.topic.meaning import Embedding, TopicEmbedding, cosine
from smartcrawler.topic.sample import is_enough

logger = logging.getLogger(__name__)

TESTED_MODEL = "Xenova/all-MiniLM-L6-v2"  # it knows only English

_PACKAGES = ("onnxruntime", "tokenizers", "huggingface_hub")
_TOKENIZER_FILE = "tokenizer.json"
_WEIGHT_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MAX_TOKENS = 128  # what the usual sentence models were trained on
_MAX_CHARACTERS = 20 * _MAX_TOKENS
# A topic's mean cosine with these shows what the model makes of texts that have nothing to do with it.
_UNRELATED_TEXTS = (
    "Our office is closed on Monday. Please leave a message, and we will ring back.",
    "Free delivery on all orders of kitchen towels and doormats until the end of the month.",
    "The committee met to approve the minutes and elect a new treasurer.",
    "How to mend a dripping tap in five steps, with tools that you have at home.",
    "She was born in a small town, and moved to the coast after leaving school.",
)


class Encoder:
    """Turns a text into an embedding. Loading and embedding both block, so a crawl runs them in a thread."""

    def __init__(self, model: str) -> None:
        if not all(map(find_spec, _PACKAGES)):
            raise SmartCrawlerError("an embedding model needs more packages: pip install '.[embeddings]'")
        self.model = model
        try:
            find = _in_folder(Path(model).expanduser()) or _on_hub(model)
            tokenizer, weights = find(_TOKENIZER_FILE), next(filter(None, map(find, _WEIGHT_FILES)), None)
            if not (tokenizer and weights):
                raise FileNotFoundError(f"it needs {_TOKENIZER_FILE} and one of {', '.join(_WEIGHT_FILES)}")
            self._tokenizer, self._session = _load(tokenizer, weights)
            self.embed(_UNRELATED_TEXTS[0])
        except Exception as error:  # noqa: BLE001 - each of the three libraries has failures of its own
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise SmartCrawlerError(f"cannot load the embedding model {model!r}: {cause}") from None

    def can_read(self, text: str) -> bool:
        return is_enough(text) and (self.model != TESTED_MODEL or is_english(text))

    def embed(self, text: str) -> Embedding:
        """Return the mean of the vectors of the text's first tokens."""
        import numpy as np

        tokens = list(self._tokenizer.encode(text[:_MAX_CHARACTERS]).ids)
        ids = np.array([tokens[:-1][: _MAX_TOKENS - 1] + tokens[-1:]], dtype=np.int64)  # the last one marks the end
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors = self._session.run(None, {each.name: given[each.name] for each in self._session.get_inputs()})[0][0]
        return Embedding.of(self.model, np.atleast_2d(vectors).mean(axis=0).tolist())

    def embed_topic(self, keyword: Keyword) -> TopicEmbedding:
        terms = ", ".join(term.text for term in keyword.terms)
        topic = self.embed(f"{terms}. {keyword.description.about}" if keyword.description.about else terms)
        return TopicEmbedding(topic, round(fmean(cosine(topic, self.embed(text)) for text in _UNRELATED_TEXTS), 4))


def _load(tokenizer: str, weights: str) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    parts, options = Tokenizer.from_file(tokenizer), onnxruntime.SessionOptions()
    parts.padding, options.intra_op_num_threads = None, 1
    return parts.compile(), onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


def _in_folder(folder: Path) -> Callable[[str], str | None] | None:
    return (lambda name: str(folder / name) if (folder / name).is_file() else None) if folder.is_dir() else None


def _on_hub(model: str) -> Callable[[str], str | None]:
    """Return a function that finds the model's files on the hub. A cached model needs no network."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    def cached(name: str) -> str | None:
        path = try_to_load_from_cache(model, name)
        return path if isinstance(path, str) else None

    def download(name: str) -> str | None:
        try:
            return hf_hub_download(model, name)
        except RemoteEntryNotFoundError:
            return None

    if cached(_TOKENIZER_FILE) and any(map(cached, _WEIGHT_FILES)):
        return cached
    logger.info("Downloading the embedding model %s", model)
    return download
