SHOWN = {
    "report.dispatch": ["global_invocation_index: the same as"],
    "sign_unguarded.dispatch(n // 8": ["-1"],
    "sign_unguarded.dispatch(gpu.groups_for": ["Out of bounds", "owners[20]"],
    "def sign(": ["owners: the same as"],
    "def sign_pixels": ["owners: the same as"],
    "def sign_voxels": ["owners: the same as", "owners[2]"],
}
FINDINGS = {"sign_unguarded.dispatch(gpu.groups_for": {"out-of-bounds"}}

EXPERIMENTS = [
    {
        "name": "the grid shows the ID that is chosen",
        "run": ["views.grid(groups=2,"],
        "controls": {"show": "global_invocation_index"},
        "see": ["shows its global_invocation_index", "4 5 6 7 12 13 14 15"],
    },
    {
        "name": "the grid follows its sizes",
        "edits": [("views.grid(groups=2,", "groups=2", "groups=(2, 3)")],
        "see": ["48 invocations"],
    },
    *(
        {
            "name": f"subgroups of {size} number their lanes up to {size - 1}",
            "edits": [("def report_lanes", "pretended = 16", f"pretended = {size}")],
            "see": [f"{size - 1} 63 0 {size - 1}"],  # The last cell, its index, and the legend.
        }
        for size in (4, 64)
    ),
    {
        "name": "without the guard the step-through opens at the write that misses",
        "edits": [("def sign(", "if i < n:", "if True:")],
        "see": ["Out of bounds", "owners[20]", "Invocations"],
    },
    {
        "name": "a shorter list opens at its own last workgroup",
        "edits": [("n = 20", "n = 20", "n = 10")],
        "run": ["def sign("],
        "see": ["owners: the same as", "n = 10"],
    },
    {
        "name": "swapping x and y leaves pixels unsigned, and draws them",
        "edits": [("def sign_pixels", "column, row = t", "row, column = t")],
        "see": ["owners: not as NumPy has it", "-1"],
    },
    {
        "name": "a guard on the flat index is a race",
        "edits": [
            (
                "def sign_voxels",
                "p.x < width and p.y < height and p.z < depth",
                "p.x + p.y * width + p.z * width * height < owners.shape[0]",
            )
        ],
        "see": ["Race on owners[", "Invocations"],
    },
    {
        "name": "the export of the subgroup's built-ins says what they need",
        "edits": [("views.exports(", "(report)", "(report_lanes)")],
        "see": ["enable subgroups", "Needs more than the defaults"],
    },
]
