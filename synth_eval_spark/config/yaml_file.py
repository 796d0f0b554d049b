"""YAML files as people type them."""

from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import yaml

from synth_eval_spark.errors import InputError

MOST_BYTES = 1_000_000
MOST_VALUES = 100_000
MOST_LEVELS = 32


class _Loader(yaml.SafeLoader):
    """Leaves every scalar but null as text for the option to interpret: `no` may be a column, and 007 a code."""

    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError):  # As for `!!int many`.
            raise yaml.MarkedYAMLError(problem="a value does not suit its tag", problem_mark=node.start_mark) from None


class _Size:
    """Counts what a file would hold with its aliases written out, since a few lines of them can stand for gigabytes."""

    def __init__(self, path: Path) -> None:
        self.path, self.values, self.characters = path, 0, 0

    def add(self, node: yaml.Node, level: int = 1) -> None:
        self.values += 1
        self.characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if self.values > MOST_VALUES or self.characters > MOST_BYTES or level > MOST_LEVELS:
            raise _past_the_limits(self.path)
        if isinstance(node, yaml.SequenceNode):
            for item in node.value:
                self.add(item, level + 1)
        elif isinstance(node, yaml.MappingNode):
            _refuse_repeated_keys(node)
            for part in chain.from_iterable(node.value):
                self.add(part, level + 1)


def _refuse_repeated_keys(mapping: yaml.MappingNode) -> None:
    """YAML would keep the last in silence, and so could drop a limit."""
    seen = set()
    for key in (key for key, _ in mapping.value if isinstance(key, yaml.ScalarNode)):
        if key.value in seen:
            raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
        seen.add(key.value)


def _past_the_limits(path: Path) -> InputError:
    return InputError(
        f"{path} is past the limits for a YAML file: {MOST_BYTES // 10**6} MB, {MOST_VALUES:,} keys and values, and "
        f"{MOST_LEVELS} levels of nesting, with every alias written out. Shorten it, or name the right file."
    )


def _load(path: Path) -> Any:
    with path.open("rb") as file:
        text = file.read(MOST_BYTES + 1)
    if len(text) > MOST_BYTES:
        raise _past_the_limits(path)
    loader = _Loader(text.decode("utf-8-sig"))
    root = loader.get_single_node()
    if root is None:
        return None
    _Size(path).add(root)
    return loader.construct_document(root)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = _load(path)
    except RecursionError:
        raise _past_the_limits(path) from None
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check the path.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = "Indent with spaces, and put quotes round text that holds punctuation."
        raise InputError(f"{path}, line {line}, is not valid YAML: {error.problem}. {advice}") from None
    except (UnicodeError, yaml.YAMLError):
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not isinstance(content, dict | None):
        raise InputError(f"{path} should hold lines of `key: value`.")
    return content or {}
