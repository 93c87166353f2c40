"""Sentence embeddings from an ONNX model, which comes from a folder or from the Hugging Face hub."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from smartcrawler.errors import SmartCrawlerError
from smartcrawler.options.config import DEFAULT_MODEL
from smartcrawler.pages.words import content_words, is_foreign
from smartcrawler.topic.meaning import Embedding

logger = logging.getLogger(__name__)


_TOKENIZER_FILE = "tokenizer.json"
_WEIGHT_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MIN_WORDS = 2
_MAX_TOKENS = 128  # what the usual sentence models were trained on
_MAX_CHARACTERS = 20 * _MAX_TOKENS


class Encoder:
    """Turns a text into an embedding. Loading and embedding both block, so a crawl runs them in a thread."""

    def __init__(self, model: str) -> None:
        self.model = model
        try:
            find = _in_folder(Path(model).expanduser()) or _on_hub(model)
            tokenizer, weights = find(_TOKENIZER_FILE), next(filter(None, map(find, _WEIGHT_FILES)), None)
            if not (tokenizer and weights):
                raise FileNotFoundError(f"it needs {_TOKENIZER_FILE} and one of {', '.join(_WEIGHT_FILES)}")
            self._tokenizer, self._session = _load(tokenizer, weights)
            self.embed("a trial")
        except Exception as error:  # noqa: BLE001 - each of the three libraries has failures of its own
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise SmartCrawlerError(f"cannot load the embedding model {model!r}: {cause}") from None

    def can_read(self, text: str) -> bool:
        """The default model knows only English."""
        is_enough = len(content_words(text[:_MAX_CHARACTERS])) >= _MIN_WORDS
        return is_enough and not (self.model == DEFAULT_MODEL and is_foreign(text))

    def embed(self, text: str) -> Embedding:
        """Return the mean of the vectors of the text's first tokens."""
        import numpy as np

        tokens = list(self._tokenizer.encode(text[:_MAX_CHARACTERS]).ids)
        ids = np.array([tokens[:-1][: _MAX_TOKENS - 1] + tokens[-1:]], dtype=np.int64)  # the last one marks the end
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors = self._session.run(None, {each.name: given[each.name] for each in self._session.get_inputs()})[0][0]
        return Embedding.of(self.model, np.atleast_2d(vectors).mean(axis=0).tolist())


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
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    def cached(name: str) -> str | None:
        path = try_to_load_from_cache(model, name)
        return path if isinstance(path, str) else None

    def download(name: str) -> str | None:
        try:
            get_hf_file_metadata(hf_hub_url(model, name))  # without a network it fails at once, and a download retries
            return hf_hub_download(model, name)
        except RemoteEntryNotFoundError:
            return None

    if cached(_TOKENIZER_FILE) and any(map(cached, _WEIGHT_FILES)):
        return cached
    logger.info("Downloading the embedding model %s, which is needed only once", model)
    return download
