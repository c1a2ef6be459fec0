"""Tiny models of real architectures with random weights. The real engine runs them, and a letter is a token."""

import string

import gguf
import numpy as np

WIDTH, HEAD, LAYERS = 64, 32, 2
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

# The layers' tensors, and the keys that are the architecture's own.
ARCHITECTURES = {
    "qwen35": (
        [NORMS | DENSE | DELTA_NET, GATED_ATTENTION],
        {"rope.dimension_sections": [6, 5, 5, 0], "full_attention_interval": 2, "ssm.conv_kernel": 4}
        | {"ssm.inner_size": WIDTH, "ssm.state_size": HEAD, "ssm.time_step_rank": 2, "ssm.group_count": 1},
    ),
    "gemma4": (
        [GEMMA, GEMMA],
        {"attention.sliding_window_pattern": [True, False]}
        | {"attention.key_length_swa": HEAD, "attention.value_length_swa": HEAD, "rope.dimension_count_swa": HEAD}
        | {"embedding_length_per_layer_input": 0},
    ),
    "gpt-oss": (
        [NORMS | attention() | EXPERTS] * LAYERS,
        {"expert_count": 4, "expert_used_count": 2} | {"expert_feed_forward_length": WIDTH},
    ),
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
    """A head is for qwen35, and may stand alone. A tensor's values follow from its name, so that files agree."""
    layers, keys = ARCHITECTURES[architecture]
    numbered = dict(enumerate(layers)) if trunk else {}
    keys = KEYS | keys | {"block_count": LAYERS + draft_head}
    if window:
        keys["attention.sliding_window"] = window
    if draft_head:
        numbered[LAYERS], keys["nextn_predict_layers"] = GATED_ATTENTION | NEXT_TOKEN, 1
    shapes = {"token_embd": (len(TOKENS), WIDTH), "output": (len(TOKENS), WIDTH), "output_norm": (WIDTH,)}
    shapes |= {"rope_freqs": (HEAD // 2,)} if architecture == "gemma4" else {}
    shapes |= {f"blk.{number}.{name}": shape for number, layer in numbered.items() for name, shape in layer.items()}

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
    if name.endswith(("norm", "rope_freqs")):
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
