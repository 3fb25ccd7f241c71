"""Rewrite the Python keywords in a library error as command-line flags."""

import ast
import re
import shlex

import click

_STRING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_SCALAR = rf"(?:{_STRING}|\.\.\.|True|None|-?\d+(?:\.\d+)?)"
_LITERAL = rf"{_SCALAR}|\[{_SCALAR}(?:, {_SCALAR})*\]"
_CALL = re.compile(rf"read_predictions\(((?:\w+=(?:{_LITERAL})(?:, )?)+)\)")


def translate_keywords(message: str, command: click.Command) -> str:
    """Replace ``keyword=value``, a `read_predictions` call, and keywords that open the message, by flags."""
    options = {str(param.name): param for param in command.params if isinstance(param, click.Option)}
    if not options:
        return message
    keyword, flags = "|".join(options), {name: option.opts[0] for name, option in options.items()}
    # The first alternative consumes quoted values, such as a model named 'alpha=0.1'.
    argument = re.compile(rf"(?<!\w){_STRING}|\b({keyword})=({_LITERAL})?")
    message = _CALL.sub(lambda call: " ".join(match[0] for match in argument.finditer(call[1])), message)
    message = argument.sub(lambda match: _format_option(options, *match.groups()) if match[1] else match[0], message)
    subject = rf"^(?:{keyword})(?: (?:and|or|requires) (?:{keyword}))?(?= |[.;])"
    return re.sub(subject, lambda match: " ".join(flags.get(word, word) for word in match[0].split()), message)


def _format_option(options: dict[str, click.Option], keyword: str, literal: str | None) -> str:
    flag = options[keyword].opts[0]
    if (keyword, literal) == ("label", "None"):
        return "--correct"
    if literal is None or literal in {"...", "[...]"} or options[keyword].is_flag:
        return flag
    value = ast.literal_eval(literal)
    words = map(str, value if isinstance(value, list) else [value])
    # repr escapes control characters, which prevents escape-sequence injection.
    return " ".join(f"{flag} {shlex.quote(word) if word.isprintable() else repr(word)}" for word in words)
