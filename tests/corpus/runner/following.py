"""Turns a piece of advice into the settings of common/everyday, as a reader would."""

import re

SETTINGS = {
    r"batch size from \d+ to (\d+)|train_batch_size from \d+ to (\d+)": "--batch {}",
    r"eval_batch_size from \d+ to (\d+)": "--eval-batch {}",
    r"from \d+ tokens to (\d+)": "--length {}",
    r'attn_implementation="sdpa"|with torch.nn.functional.scaled_dot': "--attention sdpa",
    r"checkpointing": "--checkpointing",
    r"linear_cross_entropy": "--chunked-loss",
    r"fused=True": "--fused",
    r"in bfloat16": "--dtype bfloat16",
    r"Adafactor": "--optimizer Adafactor",
    r"LoRA": "--lora",
    r"torch.no_grad": "--no-grad",
    r"enable_tiling": "--tiling",
    r"logits_to_keep=(\d+)": "--logits-to-keep {}",
    r"eval_accumulation_steps=(\d+)": "--eval-accumulation {}",
}
SIZES = {"--batch", "--eval-batch", "--length"}


def settings_for(advice):
    """Empty if the advice says nothing that can be done to the letter."""
    words = []
    for pattern, setting in SETTINGS.items():
        found = re.search(pattern, advice)
        if found:
            words += setting.format(*filter(None, found.groups())).split()
    return words


def settings_for_pool(advice, command):
    """The flags and the variables for a program of common/pools."""
    if share := re.search(r"try (\d+)%", advice):
        batch = int(re.findall(r"--batch (\d+)", command)[-1])
        return ["--batch", str(max(batch * int(share[1]) // 100, 1))], {}
    if variable := re.search(r"[Ss]et ([A-Z_]{10,})=(\w+(\.\d+)?)", advice):
        return [], {variable[1]: variable[2]}
    if "arena_shrinkage" in advice:
        return ["--shrink"], {}
    if re.search(r"remove .*(memory_limit|gpu_mem_limit|set_limit)", advice):
        return ["--limit", "0"], {}
    if advice.startswith("Find what keeps"):
        return ["--let-go"], {}
    return [], {}


def with_twice_the_size(words):
    """The smallest input of which the advised one is below half; None if no size was advised."""
    places = [at + 1 for at, word in enumerate(words) if word in SIZES]
    if not places:
        return None
    at = places[-1]
    return [*words[:at], str(2 * int(words[at]) + 1), *words[at + 1 :]]
