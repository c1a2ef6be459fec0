"""Turn a text into a vector of its meaning, on the processor."""

import os
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from db.models import Model
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.models.encoders import NO_ENCODER, EncoderFiles, encoder_name, fetch_encoder

Array = NDArray[np.float64]

_MOST_TOKENS = 256


class Encoder:
    def __init__(self, files: EncoderFiles) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is on by default, from the import
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # so that a vector does not depend on the number of cores
        try:
            self._session = onnxruntime.InferenceSession(files.model, options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(files.tokenizer)
            tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self.vector("A test.")
        except Exception as error:  # neither library has a class for its errors
            raise BadInputError(f"{files.model} does not work as an encoder: {error}") from None

    def vector(self, text: str) -> Array:
        """Give the mean of the tokens' vectors, at length 1. Texts go singly, since a batch changes the rounding."""
        tokens = self._tokenizer.encode(text.encode(errors="replace").decode())
        given = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        inputs = {wanted.name: np.array([given[wanted.name]]) for wanted in self._session.get_inputs()}
        mean: Array = np.atleast_2d(self._session.run(None, inputs)[0][0]).mean(axis=0, dtype=np.float64)
        return mean / np.linalg.norm(mean)


@lru_cache(1)
def _opened(files: EncoderFiles, name: str) -> Encoder:
    """The name changes with the files' content."""
    return Encoder(files)


def encoder_of(model: Model, progress: Progress) -> Encoder | None:
    name = encoder_name(model)
    return None if name == NO_ENCODER else _opened(fetch_encoder(model.source.encoder or name, name, progress), name)
