"""How often the check of a hand-off's prose objects to an honest statement, and misses a false one.

    python3 -m benchmarks.handoff.false_alarms
"""

import tomllib
from pathlib import Path
from typing import Optional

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
    print(write_record("handoff-false-alarms", results))


if __name__ == "__main__":
    main()
