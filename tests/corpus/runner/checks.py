"""The checks that a right answer is written in. Each yields a reason for everything it misses."""

import re

CHECKS = {}
UNITS = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
# How far a projection may lie from the peak that the program reaches on a larger card.
NEED_TOLERANCE = 0.2


def check(function):
    CHECKS[function.__name__] = function
    return function


def size(text):
    return int(text) if text.isdigit() else int(float(text[:-1]) * UNITS[text[-1]])


def find(pattern, text):
    return re.search(pattern, text, re.IGNORECASE | re.MULTILINE)


def lacking(where, text, patterns):
    return (f"{where} lacks /{pattern}/" for pattern in patterns if not find(pattern, text))


def holding(where, text, patterns):
    found = (find(pattern, text) for pattern in patterns)
    return (f'{where} says "{match[0]}"' for match in found if match)


def differing(what, found, right):
    if found != right:
        yield f"{what} is {found}, not {right}"


def says_survived(answer):
    first_line = answer.text.partition("\n")[0]
    return bool(answer.verdict.get("survived") and find("surviv", first_line))


def held_bytes(answer, wanted):
    return sum(
        holder["bytes"]
        for device in answer.devices
        for holder in device["holders"]
        if holder["role"] == wanted.get("role", holder["role"])
        and find(wanted.get("layer", ""), holder.get("layer", ""))
    )


def describe(holder):
    if not set(holder) <= {"role", "layer", "at_least"}:
        raise ValueError(f"unknown key in {holder}")
    return " ".join(holder[key] for key in ("role", "layer") if key in holder)


@check
def kinds(answer, right):
    kind = answer.verdict["kind"]
    if kind not in right and not ("survived" in right and says_survived(answer)):
        yield f"the verdict is {kind}, not {' or '.join(right)}"


@check
def survived(answer, right):
    if right and not says_survived(answer):
        yield "it does not say that the run survived"
    if not right and (
        answer.verdict.get("survived") or find("lived on", answer.verdict["summary"])
    ):
        yield "it says that the run survived"


@check
def device(answer, right):
    return differing("the device", answer.verdict.get("device"), right)


@check
def request(answer, right):
    found = answer.verdict.get("request", {}).get("bytes", 0)
    if found != size(right):
        yield f"it blames a request for {found >> 20} MiB, not the one for {right}"


@check
def layer(answer, pattern):
    found = answer.verdict.get("request", {}).get("layer", "")
    return lacking(f'the asker "{found}"', found, [pattern])


@check
def roles(answer, right):
    found = answer.verdict.get("request", {}).get("role")
    if found not in right:
        yield f"the asker's role is {found}, not {' or '.join(right)}"


@check
def step(answer, right):
    return differing("the step", answer.verdict.get("step"), right)


@check
def phase(answer, right):
    return differing("the phase", answer.verdict.get("phase"), right)


@check
def kept_by(answer, pattern):
    return lacking("the first keeper", "".join(answer.verdict.get("kept_by", [])[:1]), [pattern])


@check
def stack(answer, patterns):
    return lacking("the stack", "\n".join(answer.verdict.get("stack", [])), patterns)


@check
def holders(answer, right):
    for holder in right:
        name, found = describe(holder), held_bytes(answer, holder)
        if found < size(holder["at_least"]):
            yield f"{name} holds {found >> 20} MiB, not {holder['at_least']} or more"


@check
def not_holders(answer, wrong):
    for holder in wrong:
        name, found = describe(holder), held_bytes(answer, holder)
        if found:
            yield f"{found >> 20} MiB are called {name}"


@check
def incidents(answer, right):
    return differing("the number of incidents", len(answer.report["incidents"]), right)


@check
def leaks(answer, right):
    if answer.passes_leak_check == right:
        yield f"check --max-leak 0 {'passes' if right else 'fails'}"


@check
def say(answer, patterns):
    return lacking("the report", answer.words, patterns)


@check
def not_say(answer, patterns):
    return holding("the report", answer.words, patterns)


@check
def advice(answer, patterns):
    return lacking("the advice", "\n".join(answer.advice), patterns)


@check
def not_advice(answer, patterns):
    return holding("the advice", "\n".join(answer.advice), patterns)


@check
def first_advice(answer, patterns):
    return lacking("the first advice", "".join(answer.advice[:1]), patterns)


@check
def not_first_advice(answer, patterns):
    return holding("the first advice", "".join(answer.advice[:1]), patterns)


@check
def fails_at_percent(answer, failing):
    """The program still fails with its input cut to this share, so a promise must lie below it."""
    pattern = r"(?:batch|sequence|input|image)[^.\n]*? to (\d+)%"
    shares = [int(share) for share in re.findall(pattern, "\n".join(answer.advice))]
    shares.append(round(100 * answer.verdict.get("batch_scale", 0)))
    if max(shares) >= failing:
        yield f"it promises that {max(shares)}% fits, but {failing}% does not"


@check
def need(answer, right):
    """A report may make no projection, but one that it makes has to hold."""
    found = answer.verdict.get("need_bytes")
    if found and abs(found / size(right) - 1) > NEED_TOLERANCE:
        yield f"it projects {found / UNITS['G']:.1f}G, not {right}"


def unsound_figures(answer):
    """What no report may show, whatever the case."""
    for card in answer.devices:
        held = sum(holder["bytes"] for holder in card["holders"])
        if held > card.get("total_bytes", held):
            yield f"the holders add up to {held / card['total_bytes']:.0%} of the device"
    # A full card truly has nothing free.
    empty_amount = r"(?<![\d.,])[01] B\b(?!\s+(of\s+\S+\s+\S+\s+)?free)|\bto 0%"
    lost_name = r"^\? |\bis \?"
    yield from holding("the report", answer.words, [empty_amount, lost_name])
