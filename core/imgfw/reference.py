"""Help and JSON Schema, derived from the steps' classes and the recipes' files."""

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
    if "prefixItems" in schema:
        return f"[{', '.join(map(_type_text, schema['prefixItems']))}]"
    signs = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
    limits = [f"{sign} {schema[key]:g}" for key, sign in signs.items() if key in schema]
    return " ".join([schema.get("format") or schema.get("type", "value"), *limits])


def _step_help(name: str, kind: type[Step], owner: str) -> str:
    schema, parameters = kind.model_json_schema(), {}
    for key, field in schema["properties"].items():
        default = "required" if key in schema.get("required", ()) else f"default {json.dumps(field.get('default'))}"
        parameters[key] = f"{field.get('description', '')} ({_type_text(field)}; {default})".strip()
    inputs, outputs = (
        {key: f"{port}{', or none' * port.optional}" for key, port in ports.items()}
        for ports in (inputs_of(kind), outputs_of(kind))
    )
    lines = [
        f"{name}, from {owner}; in Python, {kind.__module__}.{kind.__name__}",
        "",
        inspect.cleandoc(kind.__doc__ or ""),
    ]
    for heading, rows in {"Parameters (with)": parameters, "Inputs (from)": inputs, "Outputs": outputs}.items():
        lines += ["", heading, *_table(rows)] if rows else []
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
