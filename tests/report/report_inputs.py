"""Crash files for `show` to render, so that no kernel has to run."""

import json

HOSTILE = "</script><img src=x onerror=\"document.title='ran'\"> & ]]> \x01\x1b \uffff {0} é"


def frame(file, line, function="copy<4>"):
    return {"file": str(file), "line": line, "function": function}


def finding(file, line, **fields):
    return {
        "kind": "out-of-bounds",
        "space": "global",
        "kernel": "copy<4>",
        "message": "starts 0 bytes past the end of in",
        "stack": [frame(file, line)],
        "source_lines": ["out[i] = in[i];"],
        "device": "cpu",
    } | fields


def write_crash_file(path, stored_finding, target="copy", config=None):
    stored = {"version": 1, "target": target, "build": "O3", "arch": "sm_90a"}
    path.write_text(json.dumps(stored | {"config": config or {"m": 1}, "finding": stored_finding}))
    return path.name
