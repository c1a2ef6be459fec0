"""What may have bent a run's figures."""

FLAGS = {
    "intruded": "Another program came onto the device, so memory and speed are not this model's alone.",
    "throttled": "The device slowed itself down (heat or power), so speeds may be low.",
    "over_budget": "Memory went above the budget.",
    "unbudgeted_reasoning": "The model reasons at the cost of its answer's budget. Give it a reasoning_budget.",
}
