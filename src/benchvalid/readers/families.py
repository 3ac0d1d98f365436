"""Which models are siblings, guessed from their names.

Close generations share a family. Splitting true siblings makes intervals too narrow; joining cousins only widens them.
"""

import re
import unicodedata

_PUBLISHER = re.compile(
    r"^(?:01-ai|ai21|alephalpha|allenai|anthropic|cohere|databricks|deepseek-ai|eleutherai|google|meta|meta-llama"
    r"|microsoft|mistralai|openai|qwen|snowflake|tiiuae|upstage|writer)_(?=[a-z])|^[^_]+__",
    re.IGNORECASE,
)
_SIZE = re.compile(r"(?<![a-z\d.])(?:\d+x)?\d+(?:\.\d+)?(?:b\d?|m)(?![a-z\d])")
_SUFFIX = re.compile(
    r"(?<=-)(?:chat|instruct|instruction|it|base|hf|sft|dpo|rlhf|preview|latest|beta|turbo|thinking"
    r"|nano|tiny|mini|small|medium|large|xl|xxl|awq|gptq|gguf|fp8|fp16|bf16|int[48]|[48]bit|v\d+(?:\.\d+)*"
    r"|20\d\d-?[01]\d-?[0-3]\d|(?:step|checkpoint|ckpt|epoch|seed)-?\d+)(?=-|$)"
)
# Matched against the name in lower case, with hyphens between words and its size replaced by '#'. The first match
# wins, so a distilled or tuned model joins the base that its name mentions.
_FAMILIES = tuple(
    (re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])"), family)
    for pattern, family in (
        (r"code-?llama", "CodeLlama"),
        (r"tiny-?llama", "TinyLlama"),
        (r"open-?llama", "OpenLLaMA"),
        (r"llama-?v?([2-9])(?!\d)", r"Llama \1"),
        (r"llama|alpaca|vicuna", "LLaMA"),
        (r"qwen-?1\.5", "Qwen1.5"),
        (r"qwen-?([2-9])(?!\d)", r"Qwen\1"),
        (r"qwq", "Qwen2"),
        (r"qwen", "Qwen"),
        (r"(?:mi[sx]|minis|codes|pix|magis|devs)tral", "Mistral"),
        (r"(?:code|recurrent)?gemma", "Gemma"),
        (r"claude-(?:(?:opus|sonnet|haiku)-)?([3-9])(?!\d)", r"Claude \1"),
        (r"claude", "Claude 1-2"),
        (r"(?:chat)?gpt-?3\.?5|text-davinci-00[23]", "GPT-3.5"),
        (r"(?:chat)?gpt-?([2-9])o?(?![\da-z])", r"GPT-\1"),
        (r"^(?:text-)?(?:davinci|curie|babbage|ada)", "GPT-3"),
        (r"^o[134](?=$|-mini|-pro|-preview|-20)", "OpenAI o"),
        (r"gpt-?(?:neox?|j)", "GPT-Neo/J"),
        (r"gpt-oss", "gpt-oss"),
        (r"(?:text|chat)-(?:bison|unicorn)|palm-?2", "PaLM 2"),
        (r"^j([12])(?=-)", r"Jurassic-\1"),
        (r"jurassic-([12])", r"Jurassic-\1"),
        (r"command-r", "Command R"),
        (r"^(?:cohere-)?command", "Command"),
        (r"(?:instruct)?palmyra", "Palmyra"),
        (r"starcoder(?:base)?", "StarCoder"),
        (r"bloomz?", "BLOOM"),
        (r"(?:chat)?glm", "GLM"),
        (r"^opt", "OPT"),
        (r"danube", "H2O-Danube"),
        *(
            (name.lower(), name)
            for name in (
                *("Arctic", "Baichuan", "Cerebras-GPT", "CodeGen", "Cohere", "DBRX", "DeepSeek", "Falcon", "Gemini"),
                *("Granite", "Grok", "InternLM", "Jamba", "Kimi", "Luminous", "MPT", "Nemotron", "OLMo", "Phi"),
                *("Pythia", "RedPajama", "RWKV", "SmolLM", "Solar", "StableLM", "T5", "TNLG", "XGLM", "Yi"),
            )
        ),
    )
)


def guess_family(name: str) -> str | None:
    """The family that a model's name suggests, or None where nothing can be recognised or stripped."""
    whole = unicodedata.normalize("NFKC", name).strip()
    segments = [segment for segment in re.split(r"[/\\]", whole) if segment]
    # A path such as my-model/checkpoint-500 names the model one level up.
    while len(segments) > 1 and _SUFFIX.fullmatch("-" + segments[-1].casefold(), 1):
        segments.pop()
    if not segments:
        return None
    plain = _SIZE.sub("#", _hyphenated(_PUBLISHER.sub("", segments[-1])))
    for pattern, family in _FAMILIES:
        if found := pattern.search(plain):
            return found.expand(family)
    # Bare numbers stay: model-1 and model-2 need not be siblings.
    stem = _hyphenated(_SUFFIX.sub("", plain.partition("#")[0].strip("-") or plain.replace("#", "")))
    return stem if stem and stem != _hyphenated(whole) else None


def _hyphenated(name: str) -> str:
    return re.sub(r"[\s_:@()\[\],-]+", "-", name.casefold()).strip("-")
