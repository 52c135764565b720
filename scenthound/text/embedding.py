"""Sentence embeddings from a small ONNX model, for `--semantic`."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scenthound.errors import ScenthoundError, UsageError

#: Where repositories keep the network, the quickest first.
NETWORK_FILES = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)
MAX_TOKENS = 128
BATCH_TOKENS = 1024


def model_files(model: str) -> tuple[Path, Path]:
    """The network and the tokenizer in a folder, or in a Hugging Face repository, downloaded once."""
    if missing := [name for name in ("onnxruntime", "tokenizers", "huggingface_hub") if not find_spec(name)]:
        raise UsageError(f"--semantic needs {', '.join(missing)}: pip install '.[semantic]'")
    folder = Path(model).expanduser()
    if not folder.is_dir():
        return _download(model)
    network = next((folder / name for name in NETWORK_FILES if (folder / name).is_file()), None)
    if network is None or not (folder / "tokenizer.json").is_file():
        raise UsageError(f"--semantic-model: {folder} must hold tokenizer.json and model.onnx")
    return network, folder / "tokenizer.json"


def _download(model: str) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    # A model that is here already needs no network, and stays the same for the whole crawl.
    try:
        networks = (try_to_load_from_cache(model, name) for name in NETWORK_FILES)
        network = next((path for path in networks if isinstance(path, str)), None)
        tokenizer = try_to_load_from_cache(model, "tokenizer.json")
        if network and isinstance(tokenizer, str):
            return Path(network), Path(tokenizer)
        tokenizer = hf_hub_download(model, "tokenizer.json")
    except HFValidationError:
        raise UsageError(f"--semantic-model: {model} is neither a folder nor a model's name") from None
    except Exception as error:  # the hub's client passes on those of its HTTP library
        raise UsageError(
            f"--semantic-model: {model} is no folder, and Hugging Face did not give it: {_cause(error)}"
        ) from error
    for name in NETWORK_FILES:
        try:
            return Path(hf_hub_download(model, name)), Path(tokenizer)
        except Exception as error:
            cause = _cause(error)
    raise UsageError(f"--semantic-model: Hugging Face gave no ONNX file for {model}: {cause}")


def _cause(error: BaseException) -> str:
    lines = str(error.__cause__ or error).strip().splitlines()
    return lines[0] if lines else type(error).__name__


class Embedder:
    """Turns texts into unit vectors: the mean of the network's vectors for their first tokens."""

    def __init__(self, model: str) -> None:
        network, tokenizer = model_files(model)
        import onnxruntime
        import tokenizers

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1  # more cores are used by starting more workers
        settings.log_severity_level = 4
        try:
            draft = tokenizers.Tokenizer.from_file(str(tokenizer))
            draft.padding, draft.truncation = None, tokenizers.Truncation(max_length=MAX_TOKENS)
            self._tokenizer = draft.compile()
            self._session = onnxruntime.InferenceSession(str(network), settings, ["CPUExecutionProvider"])
            self._inputs = [wanted.name for wanted in self._session.get_inputs()]
            self.size = int(self._run([self._tokenizer.encode("a").ids]).shape[1])
        except Exception as error:  # neither library has a base class for its errors
            raise ScenthoundError(
                f"{model} is no usable sentence-embedding model: {_cause(error)}"
            ) from error

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row for each text."""
        tokens = [self._tokenizer.encode(text.encode(errors="replace").decode()).ids or [0] for text in texts]
        vectors = np.zeros((len(texts), self.size), np.float32)
        # Texts of like length go together, so that little of a batch is padding.
        waiting = sorted(range(len(texts)), key=lambda row: -len(tokens[row]))
        while waiting:
            longest = len(tokens[waiting[0]])
            rows = [row for row in waiting[: BATCH_TOKENS // longest] if 2 * len(tokens[row]) >= longest]
            vectors[rows] = self._run([tokens[row] for row in rows])
            del waiting[: len(rows)]
        return vectors

    def _run(self, batch: list[list[int]]) -> NDArray[np.float32]:
        ids = np.zeros((len(batch), max(map(len, batch))), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        if output.ndim == 3:
            output = (output * mask[:, :, None].astype(np.float32)).sum(axis=1)
        vectors: NDArray[np.float32] = output / (np.linalg.norm(output, axis=1, keepdims=True) + 1e-9)
        return vectors
