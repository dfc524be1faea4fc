"""How to run the real Codex and OpenCode offline, and what their models call to get things done."""

import json
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

from tests.handlers.agents.terminal import Terminal
from tests.processes import missing

INSTALLED = Path(__file__).parents[3] / "build" / "agents" / "node_modules" / ".bin"
OPTIONS = [{"label": "Redis", "description": "Shared"}, {"label": "In memory", "description": "Simple"}]
QUESTION = {"header": "Cache", "question": "Which cache?", "options": OPTIONS}

CODEX_CONFIG = """
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
approval_policy = "on-request"
sandbox_mode = "read-only"
analytics.enabled = false
feedback.enabled = false
tui.animations = false
model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", wire_api = "responses" }}
projects."{project}".trust_level = "trusted"

[features]
apps = false
plugins = false
daemon_updates = false
model_catalog_lookup = false
api_key_model_discovery = false
default_mode_request_user_input = true
"""


def pinned(name):
    """Only the version that .ci/run installs will do, since the tests read its screen."""
    return (
        INSTALLED / name if (INSTALLED / name).exists() else missing(f"{name} is not installed: see .ci/run")
    )


class Codex:
    name = "Codex"
    prompt = "Yes, proceed"

    def __init__(self, model, project):
        self._program, self._model, self._project = pinned("codex"), model, project

    @asynccontextmanager
    async def terminal(self, *flags):
        home = Path.home() / ".codex"
        (home / "config.toml").write_text(CODEX_CONFIG.format(url=self._model.url, project=self._project))
        try:
            command = [self._program, *flags]
            async with Terminal(command, cwd=self._project, env=self._model.environment) as terminal:
                await terminal.shows("Trust all and continue")
                await terminal.press_for("Down", "› 2. Trust all")
                await terminal.press("Enter")
                await terminal.shows("scripted default")
                yield terminal
        finally:
            shutil.rmtree(home / "packages", ignore_errors=True)  # the daemon's 400 MB copy of itself

    def runs(self, command):
        self._model.calls(
            "exec_command", cmd=command, sandbox_permissions="require_escalated", justification="Why"
        )

    def writes(self, name, line):
        patch = f"*** Begin Patch\n*** Add File: {name}\n+{line}\n*** End Patch"
        self._model.calls("exec_command", cmd=f"apply_patch <<'EOF'\n{patch}\nEOF")

    def asks(self):
        self._model.calls("request_user_input", questions=[QUESTION | {"id": "cache"}])


class OpenCode:
    name = "OpenCode"
    prompt = "Allow once"

    def __init__(self, model, project):
        self._program, self._model, self._project = pinned("opencode"), model, project

    @asynccontextmanager
    async def terminal(self):
        options = {"baseURL": f"{self._model.url}/v1", "apiKey": "not-a-key"}
        config = {
            "model": "scripted/scripted",
            "enabled_providers": ["scripted"],
            "provider": {
                "scripted": {"npm": "@ai-sdk/openai", "options": options, "models": {"scripted": {}}}
            },
            "permission": {"bash": "ask", "edit": "ask"},
            "share": "disabled",
        }
        unwanted = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        env = self._model.environment | {f"OPENCODE_DISABLE_{name}": "1" for name in unwanted}
        env |= {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "npm_config_offline": "true"}
        async with Terminal([self._program], cwd=self._project, env=env) as terminal:
            await terminal.shows("Ask anything")
            yield terminal

    def runs(self, command):
        self._model.calls("bash", command=command, description="Why")

    def writes(self, name, line):
        self._model.calls("write", filePath=str(self._project / name), content=f"{line}\n")

    def asks(self):
        self._model.calls("question", questions=[QUESTION])
