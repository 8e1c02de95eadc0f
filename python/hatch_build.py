"""Builds the engine before it is packed, since a checkout holds only its TypeScript source."""

import shutil
import subprocess
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class EngineHook(BuildHookInterface):
    def initialize(self, version, build_data):
        prepare = Path(self.root, "..", "scripts", "prepare-python.mjs")
        node = shutil.which("node")
        if node and prepare.exists():
            subprocess.run([node, prepare], check=True)
        if not Path(self.root, "src", "agent_telltale", "engine", "engine.js").exists():
            raise RuntimeError(
                "Telltale's engine is not built. Install a wheel, or put Node.js 20 or later on the PATH "
                'and run "npm run build" in a checkout.'
            )
