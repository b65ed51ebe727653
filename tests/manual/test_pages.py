"""The manual's pages: the worked example prints what it shows, and every link leads somewhere."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", *sorted((ROOT / "docs").rglob("*.md"))]
STEP = re.compile(r"^\$ (.*\n(?:    [^ ].*\n)*)((?:(?!\$ ).*\n)*)", re.M)


def test_the_worked_example_prints_what_it_shows(build, clean_env, tmp_path):
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/example.md").read_text(), re.S)
    steps = [step for block in blocks for step in STEP.findall(block)]
    script = "".join(f"{command}status=$?; echo @@; (exit $status)\n" for command, _ in steps)
    done = subprocess.run(["sh", "-c", script], cwd=tmp_path, env={**clean_env, "PATH": f"{build}:/usr/bin:/bin"},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300)
    outputs = done.stdout.split("@@\n")[:-1]
    assert len(outputs) == len(steps) > 10
    for (command, shown), output in zip(steps, outputs):
        pattern = ".*".join(map(re.escape, shown.strip().split("...")))
        assert re.fullmatch(pattern, output.strip(), re.S), f"$ {command}{output}"


def prose(page):
    return re.sub(r"^(`{3,}).*?^\1$", "", page.read_text(), flags=re.S | re.M)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, anchor = target.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def test_every_link_leads_to_a_page_and_a_heading():
    assert [(page.name, target.name, anchor) for page in PAGES for target, anchor in links(page)
            if not target.exists() or (anchor and anchor not in anchors(target))] == []


def test_every_page_is_in_an_index():
    indexed = {target for index in ("README.md", "docs/benchmarks/README.md") for target, _ in links(ROOT / index)}
    assert set(PAGES[1:]) - indexed == set()
