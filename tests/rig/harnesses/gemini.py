"""Gemini CLI against the scripted model."""

from __future__ import annotations

import json
from pathlib import Path

from protocols import gemini_generate

PROTOCOL = gemini_generate
COMMAND = "gemini"
READY = "Type your message"


def configure(home: Path, project: Path, url: str) -> dict[str, str]:
    """Skips the dialogs and trusts `project`: in an untrusted folder no settings hook runs."""
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "telemetry": {"enabled": False},
    }
    folder = home / ".gemini"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "settings.json").write_text(json.dumps(settings, indent=2) + "\n")
    (folder / "trustedFolders.json").write_text(json.dumps({str(project.resolve()): "TRUST_FOLDER"}))
    return {"HOME": str(home), "GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url}


def headless(prompt: str) -> list[str]:
    return ["--yolo", "-p", prompt]


def interactive(prompt: str | None) -> list[str]:
    return ["--yolo"] if prompt is None else ["--yolo", "-i", prompt]
