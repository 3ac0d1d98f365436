"""Causal and sequence-to-sequence models through transformers, in batches."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import TemplateError

from benchvalid.core.options.candidate import Candidate
from benchvalid.errors import InputError, missing_extra
from benchvalid.runner.backends import Call, Former, Response, Sent
from benchvalid.runner.backends.endings import Tokens, continuations, option_scores

try:
    import torch
    import transformers
    from transformers.utils import cached_file
except ImportError as error:
    raise missing_extra("The backend 'local'", "local") from error

_SPECIAL_TOKENS = ("bos_token_id", "eos_token_id", "decoder_start_token_id", "forced_bos_token_id")
"""All that is kept of a checkpoint's generation settings."""
_NEUTRAL = {
    "bad_words_ids": None,
    "begin_suppress_tokens": None,
    "encoder_no_repeat_ngram_size": 0,
    "encoder_repetition_penalty": 1,
    "exponential_decay_length_penalty": None,
    "forced_eos_token_id": None,
    "guidance_scale": 1,
    "min_length": 0,
    "min_new_tokens": 0,
    "no_repeat_ngram_size": 0,
    "penalty_alpha": 0,
    "repetition_penalty": 1,
    "sequence_bias": None,
    "suppress_tokens": None,
    "watermarking_config": None,
}
"""The generation settings that change greedy decoding, each with the value at which it does nothing."""


def _folder_version(folder: Path) -> str:
    files = sorted((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in folder.iterdir())
    return hashlib.sha256(str(files).encode()).hexdigest()[:12]


class Model:
    concurrency = 1
    former: Former | None = None

    def __init__(self, candidate: Candidate, folder: Path) -> None:
        self._candidate, self.batch_size = candidate, candidate.batch_size
        here = folder / Path(candidate.model).expanduser()
        self._name = str(here) if here.is_dir() else candidate.model
        try:
            config = Path(cached_file(self._name, "config.json", revision=candidate.revision) or "")
        except Exception as error:
            raise self._failure(error) from error
        if here.is_dir():
            self.version = _folder_version(config.parent)
        else:
            # The cache keeps each commit in a folder of that name.
            self.version = config.parent.name[:12]

    def still_holds(self, call: Call, response: Response) -> bool:
        """Version 1 scored no end, let unknown labels tie, and generated under the checkpoint's own settings."""
        if self._obstacle(call):
            return False
        if self._candidate.method == "generate":
            return not self._has_own_decoding
        options = self._options(call)
        return not any(continuations(option, options) for option in options)

    def start(self) -> None:
        own = self._candidate
        transformers.logging.disable_progress_bar()
        kind = transformers.AutoModelForSeq2SeqLM if self._seq2seq else transformers.AutoModelForCausalLM
        gpu = torch.cuda.is_available()
        # Half precision on a processor is slow, and makes a batch's scores depend on its padding.
        arguments = {"dtype": "auto" if gpu else "float32", **own.arguments}
        self._model = self._loaded(kind, **arguments).eval()
        if gpu and "device_map" not in arguments:
            self._model.to("cuda")
        # `generate` fills in whatever it is not told from the model's settings, so these must be replaced.
        special = {name: getattr(self._model.generation_config, name, None) for name in _SPECIAL_TOKENS}
        self._model.generation_config = transformers.GenerationConfig(**special)
        self._pad = next(
            token for token in (self._tokenizer.pad_token_id, self._tokenizer.eos_token_id, 0) if token is not None
        )

    def answer(self, calls: Sequence[Call]) -> list[Response]:
        obstacles = {call: self._obstacle(call) for call in calls}
        possible = [call for call in calls if not obstacles[call]]
        method = self._choose if self._candidate.method == "logprob" else self._generate
        with torch.inference_mode():
            replies = dict(zip(possible, method(possible), strict=True)) if possible else {}
        return [replies.get(call) or Response(error=obstacles[call]) for call in calls]

    def stop(self) -> None:
        del self._model

    def _failure(self, error: Exception) -> InputError:
        reason = " ".join(str(error).split())[:300]
        return InputError(
            f"{self._candidate.name}: '{self._candidate.model}' cannot be loaded ({reason}). Check its name."
        )

    def _loaded(self, kind: Any, **arguments: Any) -> Any:
        try:
            return kind.from_pretrained(self._name, revision=self._candidate.revision, **arguments)
        except Exception as error:
            raise self._failure(error) from error

    @cached_property
    def _config(self) -> Any:
        return self._loaded(transformers.AutoConfig)

    @cached_property
    def _tokenizer(self) -> Any:
        return self._loaded(transformers.AutoTokenizer)

    @property
    def _seq2seq(self) -> bool:
        return bool(self._config.is_encoder_decoder)

    @property
    def _chat(self) -> bool:
        return bool(self._candidate.chat_template and self._tokenizer.chat_template)

    @cached_property
    def _has_own_decoding(self) -> bool:
        try:
            settings = self._loaded(transformers.GenerationConfig).to_dict()
        except InputError:
            # An older checkpoint keeps these in its main configuration.
            settings, _ = transformers.PretrainedConfig.get_config_dict(self._name, revision=self._candidate.revision)
        return any(settings.get(name) not in (None, [], neutral) for name, neutral in _NEUTRAL.items())

    @cached_property
    def _rejects_system(self) -> bool:
        try:
            self._templated("A system prompt.", "A question.")
        except TemplateError:
            return True
        return False

    def _drops_system(self, call: Call) -> bool:
        """As in lm-evaluation-harness, a system prompt that the chat template rejects is left out."""
        return bool(call.system) and self._chat and self._rejects_system

    def _templated(self, system: str | None, prompt: str) -> str:
        messages = [{"role": role, "content": text} for role, text in (("system", system), ("user", prompt)) if text]
        return str(self._tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))

    def _text(self, call: Call) -> str:
        if self._chat:
            return self._templated(None if self._drops_system(call) else call.system, call.prompt)
        text = "\n\n".join(filter(None, [call.system, call.prompt]))
        return text if self._seq2seq else f"{text}\nAnswer:"

    def _prompt(self, call: Call) -> Tokens:
        return tuple(self._tokenizer(self._text(call), add_special_tokens=not self._chat)["input_ids"])

    def _options(self, call: Call) -> list[Tokens]:
        lead = "" if self._chat or self._seq2seq else " "
        return [tuple(self._tokenizer(lead + option, add_special_tokens=False)["input_ids"]) for option in call.options]

    def _obstacle(self, call: Call) -> str | None:
        """Why this model cannot answer the call."""
        context = getattr(self._config.get_text_config(), "max_position_embeddings", None)
        length = len(self._prompt(call))
        if context and 0 < context < length:
            return f"the prompt has {length:,} tokens, and the model's context holds {context:,}"
        unknown = self._tokenizer.unk_token_id
        written: dict[Tokens, str] = {}
        for option, tokens in zip(call.options, self._options(call), strict=True):
            if not tokens or unknown in tokens:
                return f"the tokenizer cannot write the option '{option}'. Use other labels"
            twin = written.setdefault(tokens, option)
            if twin != option:
                return f"the tokenizer writes the options '{twin}' and '{option}' alike. Use other labels"
        return None

    def _padded(self, rows: Sequence[Tokens], *, left: bool) -> tuple[Any, Any]:
        width = max(map(len, rows))
        ids, mask = [], []
        for row in rows:
            gap = width - len(row)
            before, after = (gap, 0) if left else (0, gap)
            ids.append([self._pad] * before + list(row) + [self._pad] * after)
            mask.append([0] * before + [1] * len(row) + [0] * after)
        return torch.tensor(ids, device=self._model.device), torch.tensor(mask, device=self._model.device)

    def _generate(self, calls: Sequence[Call]) -> list[Response]:
        own, prompts = self._candidate, [self._prompt(call) for call in calls]
        ids, mask = self._padded(prompts, left=not self._seq2seq)
        generators = [torch.Generator().manual_seed(call.own_seed) for call in calls]

        def sample(_: Any, scores: Any) -> Any:
            """The Gumbel-max trick with a generator for each row, so that a reply does not depend on its batch."""
            noise = torch.stack([torch.rand(scores.shape[1], generator=each) for each in generators]).to(scores.device)
            return scores.float() / own.temperature - torch.log(-torch.log(noise.clamp_min(1e-20)))

        processors = transformers.LogitsProcessorList([sample] if own.temperature else [])
        settings = {"max_new_tokens": own.max_tokens, "do_sample": False, "num_beams": 1, "pad_token_id": self._pad}
        output = self._model.generate(input_ids=ids, attention_mask=mask, logits_processor=processors, **settings)
        ends = self._model.generation_config.eos_token_id
        ends, replies = set(ends if isinstance(ends, list) else [ends]), []
        rows = output[:, 1 if self._seq2seq else ids.shape[1] :].tolist()
        for call, prompt, row in zip(calls, prompts, rows, strict=True):
            end = next((place for place, token in enumerate(row) if token in ends), None)
            text = self._tokenizer.decode(row[:end], skip_special_tokens=True)
            seed = call.own_seed if own.temperature else None
            sent = Sent(own.temperature or 0, own.max_tokens, seed=seed, dropped_system=self._drops_system(call))
            # Some chat templates open the reasoning themselves.
            reasoned = self._text(call).rstrip().endswith("<think>")
            stop = "truncated" if end is None else None
            replies.append(Response(text, stop, len(prompt) + len(row[:end]), sent=sent, reasoned=reasoned))
        return replies

    def _choose(self, calls: Sequence[Call]) -> list[Response]:
        """Options that differ only in their last token, as labels do, share one forward pass."""
        prompts = [self._prompt(call) for call in calls]
        options = [self._options(call) for call in calls]
        passes = list(
            dict.fromkeys((prompt, option[:-1]) for prompt, own in zip(prompts, options, strict=True) for option in own)
        )
        following: dict[Tokens, dict[Tokens, Any]] = {prompt: {} for prompt in prompts}
        for (prompt, stem), steps in zip(passes, self._next_tokens(passes), strict=True):
            following[prompt].update({stem[:place]: step for place, step in enumerate(steps)})
        replies = []
        for call, prompt, own in zip(calls, prompts, options, strict=True):
            scores = option_scores(own, following[prompt])
            chosen = call.options[scores.index(max(scores))]
            sent = Sent(dropped_system=self._drops_system(call))
            replies.append(Response(chosen, tokens=len(prompt), logprobs=scores, sent=sent))
        return replies

    def _next_tokens(self, passes: list[tuple[Tokens, Tokens]]) -> list[Any]:
        """Log-probabilities of the next token after the prompt, and after each token that follows it."""
        if self._seq2seq:
            ids, mask = self._padded([prompt for prompt, _ in passes], left=False)
            start = self._model.generation_config.decoder_start_token_id
            given, _ = self._padded([(start, *stem) for _, stem in passes], left=False)
            logits = self._model(input_ids=ids, attention_mask=mask, decoder_input_ids=given).logits
            return [row[: len(stem) + 1].float().log_softmax(-1) for row, (_, stem) in zip(logits, passes, strict=True)]
        ids, mask = self._padded([prompt + stem for prompt, stem in passes], left=False)
        logits = self._model(input_ids=ids, attention_mask=mask).logits
        return [
            row[len(p) - 1 : len(p) + len(stem)].float().log_softmax(-1)
            for row, (p, stem) in zip(logits, passes, strict=True)
        ]
