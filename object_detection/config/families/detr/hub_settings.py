"""The JSON files of `transformers`, read so that no key goes unnoticed."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import TypeVar

from object_detection.core import files, wording
from object_detection.core.errors import InputError, raise_together

_MAX_BYTES = 8 * 2**20
_Value = TypeVar("_Value", bool, int, float, str)
_Choice = TypeVar("_Choice")

# What that library writes into the config of any model. None of it changes a detector.
_BOOKKEEPING = """_name_or_path _commit_hash _attn_implementation _attn_implementation_autoset
    attn_implementation architectures transformers_version dtype torch_dtype model_type id2label
    label2id num_labels is_encoder_decoder is_decoder return_dict output_attentions
    output_hidden_states chunk_size_feed_forward problem_type finetuning_task task_specific_params
    torchscript use_bfloat16 tf_legacy_loss tie_word_embeddings tie_encoder_decoder
    gradient_checkpointing use_cache add_cross_attention cross_attention_hidden_size tokenizer_class
    prefix bos_token_id eos_token_id pad_token_id sep_token_id decoder_start_token_id max_length
    min_length do_sample early_stopping num_beams num_beam_groups diversity_penalty temperature
    top_k top_p typical_p repetition_penalty length_penalty no_repeat_ngram_size
    encoder_no_repeat_ngram_size bad_words_ids num_return_sequences output_scores
    return_dict_in_generate forced_bos_token_id forced_eos_token_id remove_invalid_values
    exponential_decay_length_penalty suppress_tokens begin_suppress_tokens"""


class Settings:
    """One JSON object. A missing key, or null, has the default that `transformers` gives it."""

    def __init__(self, values: Mapping[str, object], path: str, prefix: str = "") -> None:
        self._values, self.path, self._prefix = values, path, prefix
        self._seen = set(_BOOKKEEPING.split())
        self._parts: list[Settings] = []

    @classmethod
    def load(cls, path: str) -> Settings:
        fix = "Copy or download the file again."
        try:
            values = json.loads(files.read_text(path, _MAX_BYTES))
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"It is not JSON: {error}.", place=path, fix=fix) from None
        if not isinstance(values, dict):
            raise InputError("It holds no settings.", place=path, fix=fix)
        return cls(values, path)

    def raw(self, key: str) -> object:
        self._seen.add(key)
        return self._values.get(key)

    def present(self) -> list[str]:
        return [key for key, value in self._values.items() if value is not None]

    def get(self, key: str, default: _Value) -> _Value:
        """A value of the type of `default`."""
        value = self.raw(key)
        return default if value is None else self._typed(key, value, type(default))

    def numbers(self, key: str, default: list[_Value], length: int | None = None) -> list[_Value]:
        """With a `length`, one value stands for that many."""
        if (values := self.raw(key)) is None:
            return default
        values = values if isinstance(values, list) else [values] * (length or 1)
        if not values or len(values) != (length or len(values)):
            raise self.refusal(key, f"a list of {length or 'one or more'} values")
        return [self._typed(key, value, type(default[0])) for value in values]

    def choice(self, key: str, default: str, options: Mapping[str, _Choice]) -> _Choice:
        if (name := self.get(key, default)) not in options:
            raise self.refusal(key, wording.listed(map(json.dumps, options)))
        return options[name]

    def part(self, key: str) -> Settings:
        values = self.raw(key) or {}
        if not isinstance(values, dict):
            raise self.refusal(key, "a block of settings")
        self._parts.append(Settings(values, self.path, f"{self._prefix}{key}."))
        return self._parts[-1]

    def require(self, **only: object) -> None:
        """These settings are implemented for one value each."""
        for key, wanted in only.items():
            if self.raw(key) not in (None, wanted):
                raise self.refusal(key, json.dumps(wanted))

    def ignore(self, keys: str) -> None:
        """These have no effect on what the model computes."""
        self._seen.update(keys.split())

    def refusal(self, key: str, implemented: str) -> InputError:
        shown = json.dumps(self._values.get(key))[:200]
        return InputError(
            f"`{self._prefix}{key}` is {shown}, which is not implemented.",
            place=self.path,
            fix=f"Use a model in which it is {implemented}.",
        )

    def require_all_read(self) -> None:
        raise_together(
            [
                InputError(
                    f"The setting `{name}` is not implemented.",
                    place=self.path,
                    fix="If the model does not depend on it, remove it from a copy of the folder.",
                )
                for name in self._unread()
            ]
        )

    def _unread(self) -> list[str]:
        own = [self._prefix + key for key in self.present() if key not in self._seen]
        return own + [name for part in self._parts for name in part._unread()]

    def _typed(self, key: str, value: object, kind: type[_Value]) -> _Value:
        if kind in (int, float) and isinstance(value, int | float):
            if abs(value) < 2**31 and math.isfinite(value) and kind(value) == value:
                return kind(value)
        elif isinstance(value, kind):
            return value
        words = {bool: "true or false", int: "a whole number", float: "a number", str: "a text"}
        raise self.refusal(key, words[kind])
