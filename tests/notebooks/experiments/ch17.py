RIGHT = "the same as NumPy's"
CLAIM = "found = gpu.atomic_compare_exchange(table[slot], EMPTY, key)"
LOOK_THEN_STORE = """found = gpu.atomic_load(table[slot])
        if found == EMPTY:
            gpu.atomic_store(table[slot], key)"""
RELEASE, ACQUIRE = (f"if {side}:\n            gpu.fence()" for side in ("release", "acquire"))
PLAIN_NOTE = [
    ("def hand_over", "gpu.atomic_store(note[0], 42)", "note[0] = 42"),
    ("def hand_over", "gpu.atomic_load(note[0])", "note[0]"),
]

SHOWN = {
    "outcomes = set()": ["60 orders gave 6 different tables"],
    "def count_cells": ["count_cells runs ", f"cells and counts: {RIGHT}"],
    "for load in": ["25% 1.", "50% 1."],
    "def add_float": [f"total: {RIGHT}"],
    "for crowd in": [f"256 {256 + 256 * 257 // 2:,}"],
    "def hand_over": ["note[0] reads 0", "✗ stale", "The simulator has no finding"],
    "def sum_columns": [f"sums: {RIGHT}", "another order: True", "no findings"],
    "obstacles =": ["add_up It can be written in WGSL", "sum_columns WGSL has no fence"],
    "def refit": [f"inner boxes: {RIGHT}", "Every box fits its children"],
    "def spread": [f"distances: {RIGHT}"],
}
FINDINGS = {}

EXPERIMENTS = [
    {
        "name": "29 is kept out of its home if 47 gets there first",
        "run": ["def insert_few"],
        "controls": {"turns": list("ACBBBEE")},
        "see": ["6. hits 47", "7. claims", "Still to finish: D."],
    },
    {
        "name": "17 is pushed round to slot 0 if it goes last",
        "run": ["def insert_few"],
        "controls": {"turns": list("BCEDAAAA")},
        "see": ["5. hits 47", "7. hits 29", "8. claims", "All have finished, after 8 probes"],
    },
    {
        "name": "a load and a store lose a key",
        "edits": [("def slot_for", CLAIM, LOOK_THEN_STORE)],
        "run": ["def insert_few"],
        "controls": {"turns": list("ABAB")},
        "see": ["3. claims", "4. ✗ was 17"],
    },
    {
        "name": "without the hash function the walks are long",
        "edits": [("def count_cells", "scramble(keys[i])", "keys[i]")],
        "run": ["for load in"],
        "see": [f"cells and counts: {RIGHT}"],
        "not_see": ["25% 1.", "50% 1."],
    },
    *(
        {
            "name": f"{side} alone leaves stale reads",
            "run": ["def hand_over"],
            "controls": {side: True},
            "see": ["fence", "✗ stale", story],
            "not_see": [other],
        }
        for side, story, other in (
            ("release", "an old copy", "arrives late"),
            ("acquire", "arrives late", "an old copy"),
        )
    ),
    {
        "name": "both fences end the stale reads, and the note needs no atomics",
        "edits": PLAIN_NOTE,
        "controls": {"release": True, "acquire": True},
        "see": [
            "None of 24 runs had a stale read",
            "note[0] reads 42",
            "note[0] arrives",
            "no finding",
        ],
    },
    {
        "name": "a plain note with one fence is a race",
        "edits": PLAIN_NOTE,
        "controls": {"release": True},
        "see": ["Race on note[0]"],
    },
    {
        "name": "storage barriers are no fences",
        "edits": [
            ("def hand_over", old, old.replace("fence", "storage_barrier"))
            for old in (RELEASE, ACQUIRE)
        ],
        "controls": {"release": True, "acquire": True},
        "see": ["✗ stale"],
    },
    *(
        {
            "name": f"the chain breaks without link {link}",
            "edits": [("def sum_columns", f"gpu.{call}()  # {link}.", "#")],
            "see": ["Race on parts", f"gpu.{call}()"],
            "not_see": ["sum_columns runs"],  # That would report the race again.
        }
        for link, call in enumerate(("storage_barrier", "fence", "fence", "storage_barrier"), 1)
    ),
    {
        "name": "without its fences the refit joins stale boxes",
        "edits": [("def refit", f"gpu.fence()  # {side}", "#") for side in ("Release", "Acquire")],
        "controls": {"seed": 1},
        "see": ["Not the box around its children", "Race on"],
    },
]
