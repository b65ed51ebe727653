"""How often the check of a hand-off's prose objects to an honest statement, and misses a false one.

    python3 -m benchmarks.handoff.false_alarms
"""

import re
import shutil
import tomllib
from pathlib import Path
from typing import Iterator, Optional

from benchmarks.common.product import ROOT
from benchmarks.common.records import write_record
from benchmarks.common.stats import rate
from benchmarks.handoff.session import Session, git, handoff, restart_isolated

Statement = tuple[str, str]  # a section and its text
STATEMENTS = tomllib.loads(Path(__file__).with_name("statements.toml").read_text())


def make_project(folder: Path) -> Session:
    for name in STATEMENTS["files"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    (folder / ".gitignore").write_text("\n".join(STATEMENTS["ignored"]))
    git(folder, "init", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    first, *others = STATEMENTS["messages"]
    session = Session(folder, first)
    for message in others:
        session.say(message)
    return session


def labelled(label: str) -> list[Statement]:
    return [(name, text) for name, texts in STATEMENTS[label].items() for text in texts]


def objection(session: Session, statement: Statement) -> Optional[str]:
    """Rolls over on a hand-off that holds the statement alone."""
    name, text = statement
    session.say("Go on.")
    if name == "checks":
        session.run("true")
        session.run("false")
    text = text.replace("@ID", git(session.project, "rev-parse", "--short", "HEAD"))
    return session.roll_over(handoff((), **{name: text}))[0]


def documentation(folder: Path) -> Iterator[str]:
    """The lines of our own pages that name a file. They were not written with this check in mind."""
    for page in sorted(folder.glob("docs/**/*.md")) + sorted(folder.glob("*.md")):
        for line in re.sub(r"(?s)```.*?```", "", page.read_text()).splitlines():
            if re.search(r"\w/[\w-]+\.[a-z]{1,4}\b", line) and not line.startswith("#"):
                yield line


def misspelt(folder: Path, line: str) -> Optional[str]:
    """The line with one of its real paths changed to a path that is not there."""
    for path in re.findall(r"[\w/-]+/[\w-]+\.[a-z]{1,4}\b", line):
        if (folder / path.lstrip("/")).is_file():
            return line.replace(path, "_v2.".join(path.rsplit(".", 1)))
    return None


def tally(title: str, session: Session, statements: list[Statement], wanted: bool) -> dict[str, object]:
    flagged = [statement for statement in statements if objection(session, statement)]
    odd = [text for name, text in statements if ((name, text) in flagged) != wanted]
    print(f"{title}: {len(flagged)} of {len(statements)} flagged")
    for text in odd:
        print(f"    {'missed' if wanted else 'false alarm'}: {text[:150]!r}")
    return {**rate(len(flagged), len(statements)), "misjudged": odd}


def main() -> None:
    restart_isolated("benchmarks.handoff.false_alarms")
    session = make_project(Path.home() / "project")
    results = {label: tally(label, session, labelled(label), label.endswith("false"))
               for label in ("tuned_honest", "tuned_false", "held_out_honest", "held_out_false")}
    copy = Path.home() / "reverify"
    shutil.copytree(ROOT, copy, symlinks=True, ignore=shutil.ignore_patterns(".git", "build", "node_modules"))
    git(copy, "init")
    git(copy, "add", ".")
    git(copy, "commit", "-m", "Copy")
    lines = list(documentation(copy))
    changed = [text for text in (misspelt(copy, line) for line in lines) if text]
    session = Session(copy, "Read the documentation.")
    results["documentation"] = tally("our documentation", session, [("identifiers", t) for t in lines], False)
    results["misspelt"] = tally("the same, misspelt", session, [("identifiers", t) for t in changed], True)
    print(write_record("handoff-false-alarms", results))


if __name__ == "__main__":
    main()
