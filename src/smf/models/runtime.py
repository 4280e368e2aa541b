"""Run an embedder or a cross-encoder with ONNX Runtime, loading it on first use."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from smf.domain.errors import StorageError
from smf.models.card import Card
from smf.models.protocols import Reading

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Far more than any token limit needs; it keeps a pasted log from being tokenised whole.
_MOST_CHARACTERS = 4000
_MOST_THREADS = 8
# From here on scripts put no spaces between words, so each token counts as one.
_IDEOGRAPHS = "\u3040"


class OnnxEmbedder:
    def __init__(self, card: Card) -> None:
        self._card = card
        self._network = _Network(card)
        self.identity = card.identity()
        self.related = card.related

    def warm_up(self) -> None:
        self._network.warm_up()

    def read_passages(self, texts: Sequence[str]) -> list[Reading]:
        outputs = self._network.run([_fit(self._card.passage_prefix + text) for text in texts])
        return [self._reading(*output) for output in outputs]

    def read_query(self, text: str) -> Reading:
        return self._reading(*self._network.run([_fit(self._card.query_prefix + text)])[0])

    def _reading(self, ids: list[int], tokens: NDArray[np.float32]) -> Reading:
        import numpy as np

        if tokens.ndim == 1:
            vector, words = tokens, {}
        else:
            vector = tokens[0] if self._card.first_token else tokens.mean(axis=0)
            words = {
                word: tokens[places[0]] if len(places) == 1 else tokens[places].mean(axis=0)
                for word, places in self._network.words(ids).items()
            }
        return Reading((vector / max(float(np.linalg.norm(vector)), 1e-12)).astype(np.float32), words)


class OnnxReranker:
    def __init__(self, card: Card) -> None:
        self._card = card
        self._network = _Network(card)

    def score(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        import numpy as np

        outputs = [output for _, output in self._network.run([(_fit(query), _fit(text)) for text in texts])]
        if any(output.size != 1 for output in outputs):
            raise StorageError(f"{self._card.name} is not a cross-encoder: it gives no single score.")
        return np.array([output.item() for output in outputs], np.float32)


class _Network:
    """Texts run one at a time, side by side on the cores.

    In a padded batch the 8-bit activations share one scale, so a text's vector would depend on the
    texts that came with it, and a rebuilt index would rank differently.
    """

    def __init__(self, card: Card) -> None:
        self._card = card
        self._warming: threading.Thread | None = None

    def warm_up(self) -> None:
        """Compiling the tokenizer is half of the loading, and leaves the interpreter free meanwhile."""

        def load() -> None:
            # `run` tries again, and reports why it fails.
            with suppress(Exception):
                self._tokenizer  # noqa: B018

        if self._warming is None:
            warming = threading.Thread(target=load)
            warming.start()
            self._warming = warming

    def run(self, inputs: Sequence[str | tuple[str, str]]) -> list[tuple[list[int], NDArray[np.float32]]]:
        """The token ids of each input, and the network's output for it."""
        try:
            outputs = [self._run_one(one) for one in inputs[:1]]
            if len(inputs) < 2:
                return outputs
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(min(cores(), _MOST_THREADS)) as pool:
                return outputs + list(pool.map(self._run_one, inputs[1:]))
        except Exception as error:
            # ONNX Runtime's errors share no narrower base class.
            raise StorageError(
                f"The model in {self._card.graph.parent} failed: {str(error).rstrip('.')}.",
                "Set it up again with `smf setup`.",
            ) from error

    def words(self, ids: Sequence[int]) -> dict[str, list[int]]:
        """The places of each word's tokens. A vocabulary marks either starts or continuations."""
        marks_continuations = self._tokenizer.token_to_id("##s") is not None
        spelt: list[tuple[str, list[int]]] = []
        goes_on = False
        for place, token in enumerate(map(self._tokenizer.id_to_token, ids)):
            letters = token.lstrip("#▁Ġ").lower()
            continues = token.startswith("##") if marks_continuations else not token.startswith(("▁", "Ġ"))
            if letters.isalnum() and goes_on and continues and letters[0] < _IDEOGRAPHS:
                spelt[-1] = (spelt[-1][0] + letters, [*spelt[-1][1], place])
            elif letters.isalnum():
                spelt.append((letters, [place]))
            goes_on = letters.isalnum()
        places: dict[str, list[int]] = {}
        for word, held in spelt:
            places.setdefault(word, []).extend(held)
        return places

    def _run_one(self, text: str | tuple[str, str]) -> tuple[list[int], NDArray[np.float32]]:
        import numpy as np

        session = self._session
        if self._warming:
            self._warming.join()
        tokens = self._tokenizer.encode(text, encode_special_tokens=True)
        known = {
            "input_ids": tokens.ids,
            "token_type_ids": tokens.type_ids,
            "attention_mask": tokens.attention_mask,
        }
        feed = {port.name: np.array([known[port.name]], np.int64) for port in session.get_inputs()}
        output: NDArray[np.float32] = session.run(None, feed)[0][0]
        return list(tokens.ids), output

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(self._card.tokenizer))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=self._card.max_tokens)
        return tokenizer.compile()

    @cached_property
    def _session(self) -> Any:
        # ONNX Runtime reports to its maker unless this is set before it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        return onnxruntime.InferenceSession(str(self._card.graph), options, ["CPUExecutionProvider"])


def _fit(text: str) -> str:
    """Cut a long text, and replace lone surrogates, which the tokenizer refuses."""
    return text[:_MOST_CHARACTERS].encode("utf-8", "replace").decode()


def cores() -> int:
    """That this process may use."""
    return (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) or 1
