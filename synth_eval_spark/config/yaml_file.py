"""YAML files as people type them."""

from pathlib import Path
from typing import Any, ClassVar

import yaml

from synth_eval_spark.errors import InputError


class _Loader(yaml.SafeLoader):
    """Leaves every scalar but null as text for the option to interpret: `no` may be a column, and 007 a code."""

    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in keys[:place]:  # YAML would keep the last in silence, and so could drop a limit.
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check the path.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = "Indent with spaces, and put quotes round text that holds punctuation."
        raise InputError(f"{path}, line {line}, is not valid YAML: {error.problem}. {advice}") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not isinstance(content, dict | None):
        raise InputError(f"{path} should hold lines of `key: value`.")
    return content or {}
