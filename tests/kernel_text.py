"""Makes kernels from text, for tests that vary the source or expect it to be refused."""

import hashlib
import linecache
import math
import textwrap

import numpy as np

import gpucourse as gpu
from gpucourse import ti


def define(source, name="k", **constants):
    """Runs the text as a file of its own, and gives one of the names that it defines."""
    source = textwrap.dedent(source).strip("\n") + "\n"
    filename = f"<test {hashlib.sha1(source.encode()).hexdigest()[:8]}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    namespace = {"__name__": "cell", "gpu": gpu, "ti": ti, "np": np, "math": math, **constants}
    exec(compile(source, filename, "exec"), namespace)
    return namespace[name]


def with_body(body, parameters="out: gpu.Buffer[ti.i32]", size=1, **constants):
    """A kernel whose body starts on line 3."""
    header = f"@gpu.kernel(workgroup_size={size})\ndef k(t: gpu.Thread, {parameters}):\n"
    return define(header + textwrap.indent(textwrap.dedent(body).strip("\n"), "    "), **constants)
