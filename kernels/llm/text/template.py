"""Runs one chat template in Jinja2's sandbox, with the options and names that transformers gives it.

epu-llm holds this text and hands it to python3. The request comes on standard input, as JSON with
"template", "variables" and "limits". The reply has "text", or "error" and perhaps "line".
"""

import json
import resource
import signal
import sys
import time
import traceback
from typing import Any, NoReturn

NO_JINJA = 3  # the exit status that makes epu-llm try another Python

try:
    import jinja2.ext
    import jinja2.sandbox
except ImportError:
    sys.exit(NO_JINJA)


class GenerationTag(jinja2.ext.Extension):  # type: ignore[misc, unused-ignore]
    """{% generation %} marks the assistant's words for training, and prints what it holds."""

    tags = {"generation"}

    def parse(self, parser: Any) -> Any:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return jinja2.nodes.Scope(body, lineno=line)


def refuse(message: object) -> NoReturn:
    raise jinja2.TemplateError(str(message))


def to_json(
    value: Any,
    ensure_ascii: bool = False,
    indent: Any = None,
    separators: Any = None,
    sort_keys: bool = False,
) -> str:
    """Jinja's own filter would escape for HTML and sort the keys."""
    layout = {"indent": indent, "separators": separators, "sort_keys": sort_keys}
    return json.dumps(value, ensure_ascii=ensure_ascii, **layout)


def render(source: str, variables: dict[str, Any], most_bytes: int) -> str:
    sandbox = jinja2.sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=[GenerationTag, jinja2.ext.loopcontrols],
    )
    sandbox.filters["tojson"] = to_json
    sandbox.globals["raise_exception"] = refuse
    sandbox.globals["strftime_now"] = lambda format: time.strftime(format)
    text = bytearray()
    for piece in sandbox.from_string(source).generate(variables):
        text += piece.encode()
        if len(text) > most_bytes:
            refuse(f"it prints more than {most_bytes >> 20} MiB")
    return text.decode()


def line_of(error: Exception) -> int:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return int(error.lineno)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno or 0 for frame in frames if frame.filename == "<template>"]
    return lines[-1] if lines else 0


def answer(request: dict[str, Any]) -> dict[str, Any]:
    limits = request["limits"]
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, limits["seconds"])
    _, ceiling = resource.getrlimit(resource.RLIMIT_AS)
    if not 0 <= ceiling <= limits["memory"]:
        resource.setrlimit(resource.RLIMIT_AS, (limits["memory"], ceiling))
    try:
        return {"text": render(request["template"], request["variables"], limits["text"])}
    except MemoryError:
        return {"error": f"it needs more than {limits['memory'] >> 20} MiB of memory"}
    except Exception as error:  # a template can cause any of Python's errors
        message = getattr(error, "message", None) or str(error)
        return {
            "error": message.encode(errors="replace").decode(),
            "line": line_of(error),
        }


json.dump(answer(json.load(sys.stdin.buffer)), sys.stdout)
