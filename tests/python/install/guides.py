"""A page of the docs as a shell script.

Each `sh` block is run. A block whose fence says `file=PATH` is added to that file first.
"""

import re
import shlex
import sys
from pathlib import Path

from support.project import REPOSITORY

SERVE = shlex.join([sys.executable, str(Path(__file__).with_name("serve.py"))])


def read_page(name):
    return (REPOSITORY / name).read_text(encoding="utf-8")


def get_section(markdown, heading):
    """Return the text under the second-level `heading`."""
    return markdown.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def build_script(markdown):
    steps = []
    for fence, body in re.findall(r"^```([^\n]*)\n(.*?)^```$", markdown, re.MULTILINE | re.DOTALL):
        if file := re.search(r"file=(\S+)", fence):
            steps.append(f"mkdir -p {Path(file[1]).parent}; printf %s {shlex.quote(body)} >> {file[1]}")
        elif fence == "sh":
            # Under `set -e`, only the last command of an && list can stop the script.
            steps += [adapt_command(part) for line in body.splitlines() for part in line.split(" && ")]
    assert steps
    return "\n".join(steps)


def adapt_command(line):
    if re.match(r"(make|\S*facetlift) dashboard", line):
        return f"{SERVE} {line}"
    # .ci/run runs the suites itself, this one among them. Here it is enough that the target exists.
    return re.sub(r"^make (?!run(\s|$))", "make --dry-run ", line)
