"""Tiny models of real architectures with random weights. The real engine runs them, and a letter is a token."""

import string

import gguf
import numpy as np

WIDTH, HEAD = 64, 32
SPECIAL = ["<unk>", "<s>", "<|im_end|>", "<|im_start|>"]
TOKENS = [*SPECIAL, *(f"<0x{byte:02X}>" for byte in range(256)), "▁", *string.ascii_letters]
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def attention(queries=WIDTH):
    return {
        "attn_q": (queries, WIDTH),
        "attn_k": (HEAD, WIDTH),
        "attn_v": (HEAD, WIDTH),
        "attn_output": (WIDTH, WIDTH),
    }


NORMS = {"attn_norm": (WIDTH,), "post_attention_norm": (WIDTH,)}
HEAD_NORMS = {"attn_q_norm": (HEAD,), "attn_k_norm": (HEAD,)}
DENSE = dict.fromkeys(("ffn_gate", "ffn_up", "ffn_down"), (WIDTH, WIDTH))
GATED_ATTENTION = NORMS | DENSE | HEAD_NORMS | attention(2 * WIDTH)
DELTA_NET = {
    "attn_qkv": (4 * HEAD, WIDTH),
    "attn_gate": (WIDTH, WIDTH),
    "ssm_conv1d": (4 * HEAD, 4),
    "ssm_dt.bias": (2,),
    "ssm_a": (2,),
    "ssm_beta": (2, WIDTH),
    "ssm_alpha": (2, WIDTH),
    "ssm_norm": (HEAD,),
    "ssm_out": (WIDTH, WIDTH),
}
NEXT_TOKEN = {"nextn.eh_proj": (WIDTH, 2 * WIDTH), "nextn.enorm": (WIDTH,), "nextn.hnorm": (WIDTH,)}
GEMMA = NORMS | DENSE | HEAD_NORMS | attention() | {"ffn_norm": (WIDTH,), "post_ffw_norm": (WIDTH,)}
EXPERTS = {"attn_sinks": (2,), "attn_output.bias": (WIDTH,), "ffn_gate_inp": (4, WIDTH), "ffn_gate_inp.bias": (4,)}
for part in ("gate", "up", "down"):
    EXPERTS |= {f"ffn_{part}_exps": (4, WIDTH, WIDTH), f"ffn_{part}_exps.bias": (4, WIDTH)}

GEMMA_KEYS = {
    "attention.sliding_window_pattern": [True, False],
    **dict.fromkeys(("attention.key_length_swa", "attention.value_length_swa", "rope.dimension_count_swa"), HEAD),
}
# Gemma's head is narrower than its model, and reads that model's cache.
ASSISTANT = (
    dict.fromkeys(("attn_norm", "post_attention_norm", "attn_q_norm", "ffn_norm", "post_ffw_norm"), (HEAD,))
    | dict.fromkeys(("attn_q", "ffn_gate", "ffn_up"), (WIDTH, HEAD))
    | dict.fromkeys(("attn_output", "ffn_down"), (HEAD, WIDTH))
    | {"layer_output_scale": (1,)}
)
EAGLE = (
    DENSE
    | dict.fromkeys(("attn_norm", "attn_norm_2", "ffn_norm"), (WIDTH,))
    | {"attn_q": (WIDTH, 2 * WIDTH), "attn_k": (HEAD, 2 * WIDTH), "attn_v": (HEAD, 2 * WIDTH)}
    | {"attn_output": (WIDTH, WIDTH)}
)
ENDS = {"token_embd": (len(TOKENS), WIDTH), "output": (len(TOKENS), WIDTH), "output_norm": (WIDTH,)}

# The tensors of each layer, those outside the layers, and the keys that are the architecture's own.
ARCHITECTURES = {
    "qwen35": (
        [NORMS | DENSE | DELTA_NET, GATED_ATTENTION],
        ENDS,
        {"rope.dimension_sections": [6, 5, 5, 0], "full_attention_interval": 2, "ssm.conv_kernel": 4}
        | {"ssm.inner_size": WIDTH, "ssm.state_size": HEAD, "ssm.time_step_rank": 2, "ssm.group_count": 1},
    ),
    "gemma4": (
        [GEMMA] * 2,
        ENDS | {"rope_freqs": (HEAD // 2,)},
        GEMMA_KEYS | {"embedding_length_per_layer_input": 0},
    ),
    "gpt-oss": (
        [NORMS | attention() | EXPERTS] * 2,
        ENDS,
        {"expert_count": 4, "expert_used_count": 2, "expert_feed_forward_length": WIDTH},
    ),
    "gemma4-assistant": (
        [ASSISTANT] * 2,
        {"token_embd": (len(TOKENS), HEAD), "output_norm": (HEAD,), "rope_freqs": (HEAD // 2,)}
        | {"nextn.pre_projection": (HEAD, 2 * WIDTH), "nextn.post_projection": (WIDTH, HEAD)},
        GEMMA_KEYS | {"embedding_length": HEAD, "embedding_length_out": WIDTH, "nextn_predict_layers": 2},
    ),
    "eagle3": ([EAGLE], ENDS | {"fc": (WIDTH, 3 * WIDTH)}, {"target_layers": [0, 1, 1], "target_hidden_size": WIDTH}),
}
KEYS = {
    "context_length": 2048,
    "embedding_length": WIDTH,
    "feed_forward_length": WIDTH,
    "attention.head_count": 2,
    "attention.head_count_kv": 1,
    "attention.key_length": HEAD,
    "attention.value_length": HEAD,
    "attention.layer_norm_rms_epsilon": 1e-6,
    "rope.dimension_count": HEAD,
}


def generate(path, architecture, *, window=None, trunk=True, draft_head=False):
    """`draft_head` is for qwen35, and may stand alone. A tensor's values follow from its name, so that files agree."""
    layers, shapes, keys = ARCHITECTURES[architecture]
    numbered = dict(enumerate(layers)) if trunk else {}
    keys = KEYS | keys | {"block_count": len(layers) + draft_head}
    if window:
        keys["attention.sliding_window"] = window
    if draft_head:
        numbered[len(layers)], keys["nextn_predict_layers"] = GATED_ATTENTION | NEXT_TOKEN, 1
    shapes = shapes | {
        f"blk.{number}.{name}": shape for number, layer in numbered.items() for name, shape in layer.items()
    }

    writer = gguf.GGUFWriter(path, architecture)
    writer.add_name("generated")
    add = {int: writer.add_uint32, float: writer.add_float32, list: writer.add_array}
    for key, value in keys.items():
        add[type(value)](f"{architecture}.{key}", value)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(TOKENS)
    writer.add_token_types([2, 3, 3, 3] + [6] * 256 + [1] * (len(TOKENS) - 260))
    writer.add_chat_template(TEMPLATE)
    for name, shape in shapes.items():
        writer.add_tensor(name if name.endswith((".bias", "ssm_a")) else f"{name}.weight", values_of(name, shape))
    for step in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file, writer.close):
        step()
    return path


def values_of(name, shape):
    values = np.random.default_rng(list(name.encode())).normal(size=shape)
    if name.endswith(("norm", "norm_2", "rope_freqs", "scale")):
        values = np.ones(shape)
    elif name.endswith("ssm_a"):
        values = np.full(shape, -0.01)  # it forgets slowly
    elif name.endswith("eh_proj"):
        values = np.eye(*shape)  # the head sees the last token as the model does, so it often guesses right
    elif name == "output":
        values[: -len(string.ascii_letters)] = 0  # it writes only letters
        values /= 2
    elif name != "token_embd":
        values *= 0.6 / np.sqrt(shape[-1])
    return values.astype(np.float32)
