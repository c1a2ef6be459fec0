"""What may have bent a run's figures."""

from db.tables import UNLIKE

DROPPED = "dropped_fields"
REASONING_CUT = "reasoning_cut"
SCALAR_ENGINE = "scalar_engine"

FLAGS = {
    "intruded": "Another program came onto the device, so memory and speed are not this model's alone.",
    "throttled": "The device slowed itself down (heat or power), so speeds may be low.",
    "over_budget": "Memory went above the budget.",
    "unbudgeted_reasoning": "The model reasons at the cost of its answer's budget. Give it a reasoning_budget.",
    REASONING_CUT: "Reasoning was cut short by its budget in some replies. A larger reasoning_budget may score higher.",
    "shared_processor": "Other work ran on the processor meanwhile, so speeds and times are not the best it can do.",
    DROPPED: "The server refuses or ignores some fields of the request, such as its seed, so its own defaults applied.",
    UNLIKE: (
        "Some replies were reused from a run with another context or driver. Speeds and memory leave them out, and "
        "the total time and energy are unknown."
    ),
    "images_shrunk": "The engine shrinks large images to fit a micro-batch. Raise micro_batch_tokens to avoid that.",
    "slow_cache": "The GPU has no fast attention for this kv_cache_type, so speeds are low. Use q8_0 or q4_0.",
    SCALAR_ENGINE: (
        "The engine was built without this processor's vector instructions. Speeds and times can be several times "
        "worse than the machine's own, and can rank quantisations wrongly."
    ),
}
