import json
import os
from pathlib import Path
from typing import Any

from ._errors import ConfigError
from ._runtime import HOST, current_runtime


def load_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Reads a YAML or JSON config. A mistake raises a `ConfigError` that names the file, the line and the key.

    monitor = HealthMonitor(agent="orders", **load_config("telltale.yaml"))
    """
    try:
        encoding = json.detect_encoding(Path(path).read_bytes())
        text = Path(path).read_text(encoding).rstrip("\0\x1a")
    except OSError as error:
        raise ConfigError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeError as error:
        raise ConfigError(f"{path}: cannot be read: it is not valid text; save it as UTF-8") from error
    return dict(current_runtime().call(HOST, "parseConfig", [text, str(path), dict(os.environ)]))
