"""Help, the step reference and JSON Schema, derived from the steps' classes and the recipes' files."""

import inspect
import json
from typing import Any

from imgfw.errors import InputError
from imgfw.pipeline.checker import INPUT
from imgfw.pipeline.document import PipelineFile
from imgfw.registry import Registry
from imgfw.steps import Step, inputs_of, outputs_of


def _table(rows: dict[str, str]) -> list[str]:
    width = max(map(len, rows), default=0)
    return [f"  {name:{width}}  {text}".rstrip() for name, text in rows.items()]


def listing(registry: Registry) -> str:
    """Every recipe, step and plugin command, a line each. A recipe's line is its first comment."""
    first_lines = {name: path.read_text("utf-8").partition("\n")[0] for name, path in registry.recipes.items()}
    groups = {
        "Recipes": {name: line[1:].strip() if line[:1] == "#" else "" for name, line in first_lines.items()},
        "Steps": {name: (kind.__doc__ or "").strip().partition("\n")[0] for name, kind in registry.steps.items()},
        "Commands": {name: command.get_short_help_str(80) for name, command in registry.commands.items()},
    }
    parts = [[heading, *_table(dict(sorted(rows.items())))] for heading, rows in groups.items() if rows]
    return "\n\n".join(map("\n".join, parts))


def _type_text(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(_type_text(each) for each in schema["anyOf"] if each.get("type") != "null")
    if "enum" in schema or "const" in schema:
        return " | ".join(map(str, schema.get("enum") or [schema["const"]]))
    if "items" in schema:
        return f"list of {_type_text(schema['items'])}"
    if "prefixItems" in schema:
        return f"[{', '.join(map(_type_text, schema['prefixItems']))}]"
    signs = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
    limits = [f"{sign} {schema[key]:.12g}" for key, sign in signs.items() if key in schema]
    return f"{schema.get('format') or schema.get('type', 'value')} {' and '.join(limits)}".strip()


def _parameters(kind: type[Step]) -> dict[str, tuple[str, str, str]]:
    """Each parameter's description, type and default."""
    schema = kind.model_json_schema()
    return {
        key: (
            field.get("description", ""),
            _type_text(field),
            "required" if key in schema.get("required", ()) else json.dumps(field.get("default")),
        )
        for key, field in schema["properties"].items()
    }


def _ports(kind: type[Step]) -> dict[str, dict[str, str]]:
    """The type of each input and each output."""
    return {
        heading: {key: f"{port}{', or none' * port.optional}" for key, port in ports.items()}
        for heading, ports in {"Inputs (from)": inputs_of(kind), "Outputs": outputs_of(kind)}.items()
    }


def _step_help(name: str, kind: type[Step], owner: str) -> str:
    parameters = {
        key: f"{text} ({type_text}; {'default ' * (default != 'required')}{default})".strip()
        for key, (text, type_text, default) in _parameters(kind).items()
    }
    lines = [
        f"{name}, from {owner}; in Python, {kind.__module__}.{kind.__name__}",
        "",
        inspect.cleandoc(kind.__doc__ or ""),
    ]
    for heading, rows in {"Parameters (with)": parameters, **_ports(kind)}.items():
        lines += ["", heading, *_table(rows)] if rows else []
    return "\n".join(lines)


def _step_section(name: str, kind: type[Step]) -> list[str]:
    lines = [f"### {name}", "", inspect.cleandoc(kind.__doc__ or ""), ""]
    for heading, ports in _ports(kind).items():
        lines += [f"- {heading}: {', '.join(f'`{key}` ({text})' for key, text in ports.items())}"] if ports else []
    lines += [f"- Class: `{kind.__module__}.{kind.__name__}`", ""]
    if parameters := _parameters(kind):
        lines += ["| Parameter (with) | Meaning | Type | Default |", "|---|---|---|---|"]
        for key, cells in parameters.items():
            lines.append(f"| `{key}` | " + " | ".join(each.replace("|", "\\|") for each in cells) + " |")
        lines.append("")
    return lines


def step_reference(registry: Registry) -> str:
    """A Markdown page of every installed step, by the package that has it."""
    lines = ["# Steps", "", "`imgfw reference FILE` writes this page from the installed steps' classes.", ""]
    for owner in sorted({registry.owners[name] for name in registry.steps}):
        names = sorted(name for name in registry.steps if registry.owners[name] == owner)
        lines += [f"## {owner}", "", ", ".join(f"[{name}](#{name.replace('.', '')})" for name in names), ""]
        lines += [line for name in names for line in _step_section(name, registry.steps[name])]
    return "\n".join(lines)


def explanation(name: str, registry: Registry) -> str:
    """A recipe's YAML, or a step's parameters and ports."""
    if name in registry.recipes:
        return registry.recipes[name].read_text("utf-8").rstrip()
    if name in registry.steps:
        return _step_help(name, registry.steps[name], registry.owners[name])
    raise InputError(f'No step or recipe "{name}". {registry.why_missing(name, [*registry.steps, *registry.recipes])}')


def pipeline_schema(registry: Registry) -> dict[str, Any]:
    """JSON Schema of pipeline files, with each installed step's parameters and inputs."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **PipelineFile.model_json_schema()}
    entry = schema["$defs"]["StepEntry"]
    entry["properties"]["use"]["enum"], entry["allOf"] = sorted(registry.steps), []
    for name, kind in sorted(registry.steps.items()):
        parameters = kind.model_json_schema(ref_template=f"#/$defs/{name}.{{model}}")
        schema["$defs"] |= {f"{name}.{key}": each for key, each in parameters.pop("$defs", {}).items()}
        for key, field in parameters["properties"].items():
            either = {"anyOf": [field, {"const": INPUT}]}
            parameters["properties"][key] = {"description": field.get("description", ""), **either}
        ports = {key: {"type": "string", "description": str(port)} for key, port in inputs_of(kind).items()}
        then = {"with": parameters, "from": {"properties": ports, "additionalProperties": False}}
        entry["allOf"].append({"if": {"properties": {"use": {"const": name}}}, "then": {"properties": then}})
    return schema
