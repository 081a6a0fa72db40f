"""Reads an operator's YAML. Its errors never quote the text, which may hold a key."""

import yaml
from yaml.parser import ParserError
from yaml.reader import ReaderError
from yaml.scanner import ScannerError


def parse_yaml(text: bytes) -> object:
    """Raises `ValueError`."""
    try:
        return yaml.load(text, _Loader)
    except _RepeatedKeyError:
        raise
    except ReaderError as error:
        raise ValueError(f"it is not UTF-8 text at byte {error.position}") from None
    except (ValueError, yaml.YAMLError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        why = f" ({error.problem})" if isinstance(error, ParserError | ScannerError) else ""
        raise ValueError(f"it is not valid YAML{where}{why}") from None


class _RepeatedKeyError(ValueError):
    pass


class _Loader(yaml.CSafeLoader):
    """The library keeps the last of two equal keys, so a pasted section would replace the first."""

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._flattened: set[yaml.MappingNode] = set()

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        if node not in self._flattened:  # Afterwards it also has the keys that `<<` brought.
            self._flattened.add(node)
            _refuse_repeated_keys(node)
        super().flatten_mapping(node)


def _refuse_repeated_keys(node: yaml.MappingNode) -> None:
    lines: dict[str, int] = {}
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode):
            line = key.start_mark.line + 1
            if first := lines.get(key.value):
                raise _RepeatedKeyError(f"line {line} repeats the key of line {first}; merge them")
            lines[key.value] = line
