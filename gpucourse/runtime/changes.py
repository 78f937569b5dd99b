"""Counts the events after which a recording must look at its buffers and its back end again.

While the count stands still, a replay can go straight to the device.
"""

count = 0


def note() -> None:
    """A buffer's contents have moved or gone, or the back end was switched."""
    global count
    count += 1
