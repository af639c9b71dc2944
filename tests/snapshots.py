"""Writes small snapshots in the form of torch.cuda.memory._snapshot()."""

from harness import MIB

TORCH = "/venv/lib/python3.11/site-packages/torch"
START_US = 1_790_000_000_000_000
BASE = 0x7F00_0000_0000


def python(file, name, line=1):
    return {"filename": file, "name": name, "line": line}


def native(name):
    return {"filename": "??", "name": name, "line": 0}


MAIN = [python("/app/train.py", "<module>", 30)]
MOVING = [python(f"{TORCH}/nn/modules/module.py", "_apply"), *MAIN]
UPDATING = [python(f"{TORCH}/optim/adam.py", "_init_group"), *MAIN]


def forward(line):
    call = python(f"{TORCH}/nn/modules/module.py", "_call_impl")
    return [python("/app/model.py", "forward", line), call, *MAIN]


class History:
    """Addresses are in MiB from the first segment, and so are sizes."""

    def __init__(self, allocator=None):
        self.actions, self.segments, self.blocks = [], {}, {}
        self.inner = [native(f"{allocator}::malloc(unsigned long)")] if allocator else []

    def act(self, action, at, size, frames=(), **more):
        entry = {"action": action, "size": size * MIB, "stream": 0, "frames": [*frames], **more}
        if at is not None:
            entry["addr"] = BASE + at * MIB
        self.actions.append(entry | {"time_us": START_US + 1000 * len(self.actions)})

    def segment(self, at, size):
        self.segments[at] = size, False
        self.act("segment_alloc", at, size)

    def take(self, at, size, frames):
        self.blocks[at] = size, [*self.inner, *frames]
        self.act("alloc", at, *self.blocks[at])

    def give(self, at):
        size, _ = self.blocks.pop(at)
        self.act("free_requested", at, size)
        self.act("free_completed", at, size)

    def refuse(self, size, frames, free):
        self.act("oom", None, size, [*self.inner, *frames], device_free=free * MIB)

    def blocks_of(self, at, end):
        while at < end:
            following = min([start for start in self.blocks if at < start < end], default=end)
            size, frames = self.blocks.get(at, (following - at, []))
            state = "active_allocated" if at in self.blocks else "inactive"
            yield {"address": BASE + at * MIB, "size": size * MIB, "state": state, "frames": frames}
            at += size

    def snapshot(self, skipped=0):
        """Its history lacks the first `skipped` actions."""
        segments = [
            {
                "device": 0,
                "address": BASE + at * MIB,
                "total_size": size * MIB,
                "stream": 0,
                "segment_pool_id": (0, 0),
                "is_expandable": is_expandable,
                "blocks": list(self.blocks_of(at, at + size)),
            }
            for at, (size, is_expandable) in self.segments.items()
        ]
        return {"segments": segments, "device_traces": [self.actions[skipped:]]}


def training(allocator=None, steps=3):
    """Reserves 800 MiB. A step has 300 of activations, and 100 each of gradients and of scratch."""
    history = History(allocator)
    backward = [native("torch::autograd::Engine::thread_main(int)")] if allocator else []
    for at, size in ((0, 100), (100, 300), (400, 100), (500, 100), (600, 200)):
        history.segment(at, size)
    history.take(0, 100, MOVING)
    for step in range(steps):
        history.take(100, 300, forward(12))
        history.take(400, 100, backward)
        history.take(500, 100, backward)
        history.give(400)
        history.give(100)
        if not step:
            history.take(600, 200, UPDATING)
        history.take(400, 100, MAIN)
        history.give(400)
        history.give(500)
    return history


def in_pieces(piece=100, count=20):
    """Every other piece of one segment is idle, and a request of three pieces is refused."""
    history = History()
    history.segment(0, count * piece)
    history.take(0, count * piece, MAIN)
    history.give(0)
    for number in range(count):
        history.take(number * piece, piece, forward(12))
    for number in range(0, count, 2):
        history.give(number * piece)
    history.refuse(3 * piece, forward(14), free=2)
    return history


def expanding():
    """Maps 200 MiB, unmaps 60 from the middle, and is refused 500."""
    history = History()
    for at in (0, 100):
        history.act("segment_map", at, 100)
        history.take(at, 60 if at == 0 else 20, forward(12))
    history.give(100)
    history.take(120, 80, forward(13))
    history.act("segment_unmap", 60, 60)
    history.segments = {0: (60, True), 120: (80, True)}
    history.refuse(500, forward(14), free=30)
    return history
